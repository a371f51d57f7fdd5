"""Python objects to plain data, which is what the encoder writes."""

from ._models import (
    SEQUENCES as SEQUENCES,
    Restorer as Restorer,
    fields_by_key as fields_by_key,
    is_model as is_model,
    read_field as read_field,
    serialize as serialize,
)
from ._tables import distinct as distinct, table_kind as table_kind
from ._values import Normalizer as Normalizer, normalize as normalize
