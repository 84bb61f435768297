import json

from mice_allennlp.dataset_readers.files.row_file import RowFile, Rows
from mice_allennlp.files.json_values import as_json
from mice_allennlp.messages.errors import reported_as
from mice_allennlp.tasks.class_labels import with_class_names


def parquet_rows(file: RowFile) -> Rows:
    from pyarrow.parquet import ParquetFile

    problem = f"{file.location}: it is damaged, or is not Parquet"
    with file.open() as opened, reported_as(problem, "Save it again."):
        table = ParquetFile(opened)
        described = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        features = described.get("info", {}).get("features") or {}
        batches = table.iter_batches(batch_size=256)
        for number, row in enumerate((row for each in batches for row in each.to_pylist()), 1):
            yield f"row {number}", with_class_names(as_json(row), features)
