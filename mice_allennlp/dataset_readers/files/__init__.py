from mice_allennlp.dataset_readers.files.header import Unnamed
from mice_allennlp.dataset_readers.files.reading import PlacedRow, file_rows, is_row_file

__all__ = ["PlacedRow", "Unnamed", "file_rows", "is_row_file"]
