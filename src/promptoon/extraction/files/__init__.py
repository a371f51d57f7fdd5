"""The files of a run: tables of documents, results that resume, and the page for reviewing them."""

from promptoon.extraction.files._export import check_exportable, export, journal_for
from promptoon.extraction.files._journal import Journal, entry_of, fingerprint
from promptoon.extraction.files._review import write_review
from promptoon.extraction.files._tables import TABLES, table_rows

__all__ = [
    "TABLES",
    "Journal",
    "check_exportable",
    "entry_of",
    "export",
    "fingerprint",
    "journal_for",
    "table_rows",
    "write_review",
]
