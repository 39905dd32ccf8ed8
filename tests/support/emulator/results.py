"""Values that fakesnow sends to the connector wrongly."""

import pyarrow
from fakesnow import arrow


def install() -> None:
    as_struct = arrow.timestamp_to_sf_struct

    def keeping_nulls(timestamps: pyarrow.Array | pyarrow.ChunkedArray) -> pyarrow.Array:
        """fakesnow's struct is never null, so the connector reads a NULL timestamp as 1970-01-01."""
        struct = as_struct(timestamps)
        parts = struct.flatten()
        return pyarrow.StructArray.from_arrays(parts, fields=list(struct.type), mask=parts[0].is_null())

    arrow.timestamp_to_sf_struct = keeping_nulls
