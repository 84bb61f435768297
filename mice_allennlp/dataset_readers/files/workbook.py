"""An Excel workbook's one table."""

from contextlib import closing
from itertools import islice
from typing import IO, Any

from mice_allennlp.dataset_readers.files.header import Header, filled, named_rows
from mice_allennlp.dataset_readers.files.row_file import Cells, RowFile, Rows
from mice_allennlp.messages.errors import quoted, reported_as


def workbook_rows(file: RowFile) -> Rows:
    problem = f"{file.location}: it is damaged, or is not an .xlsx workbook"
    with file.open() as data, reported_as(problem, "Save it again."), closing(_book(data)) as book:
        headers = {
            sheet.title: Header.among((cells for _, cells in _cells(sheet)), file.names)
            for sheet in book.worksheets
            if sheet.sheet_state == "visible"
        }
        titles = [title for title, header in headers.items() if filled(header.cells)]
        titles = [title for title in titles if headers[title].is_known] or titles
        if len(titles) > 1:
            fix = "Hide the others, or save the one to read as a file of its own."
            raise file.error("", f"the sheets {quoted(titles)} all hold rows. {fix}")
        for title in titles:
            rows = islice(_cells(book[title]), headers[title].position + 1, None)
            yield from named_rows(headers[title].cells, rows, file)


def _book(file: IO[bytes]) -> Any:
    from openpyxl.cell.text import Text
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
    from openpyxl.xml.functions import iterparse

    class Reader(ExcelReader):
        def read_strings(self) -> None:
            """openpyxl's own deletes each "x005F_", and what that protected is then unescaped."""
            if (part := self.package.find(SHARED_STRINGS)) is not None:
                with self.archive.open(part.PartName[1:]) as strings:
                    for _, node in iterparse(strings):
                        if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                            self.shared_strings.append(Text.from_tree(node).content)
                            node.clear()

    reader = Reader(file, read_only=True, data_only=True)
    reader.read()
    return reader.wb


def _text(value: Any) -> str:
    from openpyxl.utils.escape import unescape

    # An escape is a unit of UTF-16, so an emoji takes two.
    units = unescape("" if value is None else str(value)).encode("utf-16", "surrogatepass")
    return units.decode("utf-16", "surrogatepass")


def _cells(sheet: Any) -> Cells:
    """As text, as a CSV would have them, and without the empty ones that end a row."""
    sheet.reset_dimensions()  # Some programs store a wrong size, which would cut rows off.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [_text(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        yield f"row {number}", cells
