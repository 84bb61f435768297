from mice_allennlp.dataset_readers import bare_names
from mice_allennlp.dataset_readers.files import PlacedRow
from mice_allennlp.dataset_readers.sources import CORPORA, RowSource

bare_names.lend(CORPORA)

__all__ = ["CORPORA", "PlacedRow", "RowSource"]
