"""Writes and reads Parquet files with other programs, for the Go tests to compare with.

  peers.py write DIR SEED COUNT     writes COUNT random tables with pyarrow, and each again with Polars
  peers.py pyarrow|polars FILE...   prints a line of JSON for each file, with the types and values that it reads
  peers.py spark FROM TO            copies a file through Spark (run it with spark-submit)
"""
import base64
import datetime
import decimal
import json
import math
import random
import struct
import sys

if sys.argv[1] == "spark":
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.config("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS").getOrCreate()
    spark.read.parquet(sys.argv[2]).coalesce(1).write.parquet(sys.argv[3])
    sys.exit()

import polars
import pyarrow as pa
import pyarrow.parquet as pq

types = pa.types
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
decimal.getcontext().prec = 200


def is_list(t):
    return types.is_list(t) or types.is_large_list(t) or types.is_fixed_size_list(t)


def is_text(t):
    return types.is_string(t) or types.is_large_string(t) or types.is_string_view(t)


# Random tables.

LEAVES = [
    pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64(),
    pa.float32(), pa.float64(), pa.decimal128(4, 4), pa.decimal128(9, 0), pa.decimal128(18, 3), pa.decimal128(19, 2),
    pa.decimal128(38, 10), pa.date32(), pa.time32("ms"), pa.time64("us"), pa.time64("ns"), pa.timestamp("ms"),
    pa.timestamp("us", "UTC"), pa.timestamp("ns"), pa.string(), pa.binary(), pa.binary(3),
]
NOT_FOR_POLARS = [pa.float16(), pa.decimal256(70, 5), pa.uuid(), pa.null()]


def random_type(rng, depth):
    shape = rng.choice(["leaf", "list", "map", "struct"]) if depth else "leaf"
    if shape == "list":
        return pa.list_(random_type(rng, depth - 1))
    if shape == "map":
        return pa.map_(rng.choice([pa.string(), pa.int32()]), random_type(rng, depth - 1))
    if shape == "struct":
        return pa.struct([(f"f{i}", random_type(rng, depth - 1)) for i in range(rng.randint(1, 3))])
    return rng.choice(LEAVES[:-1])


def random_int(rng, low, high, narrow):
    if narrow:
        return max(low, min(high, rng.randint(-999, 999)))
    return rng.choice([low, high, rng.randint(low, high), rng.randint(low, high) >> rng.randrange(64)])


def random_value(rng, t, nulls, narrow):
    """Returns a value of type t. A narrow one is far from the type's limits."""
    if rng.random() < nulls or types.is_null(t):
        return None
    if types.is_map(t):
        keys = {random_value(rng, t.key_type, 0, narrow): None for _ in range(rng.randrange(4))}
        return [(key, random_value(rng, t.item_type, nulls, narrow)) for key in keys]
    if is_list(t):
        return [random_value(rng, t.value_type, nulls, narrow) for _ in range(rng.choice([0, 1, 2, 5]))]
    if types.is_struct(t):
        return {field.name: random_value(rng, field.type, nulls, narrow) for field in t}
    if types.is_boolean(t):
        return rng.random() < 0.5
    if types.is_unsigned_integer(t):
        return random_int(rng, 0, 2**t.bit_width - 1, narrow)
    if types.is_integer(t):
        return random_int(rng, -(2 ** (t.bit_width - 1)), 2 ** (t.bit_width - 1) - 1, narrow)
    if types.is_floating(t):
        odd = [math.nan, math.inf, -math.inf, -0.0, 0.0, 1e-7]
        return rng.choice(odd) if not narrow and rng.random() < 0.05 else round(rng.uniform(-999, 999), 2)
    if types.is_decimal(t):
        limit = 10**t.precision - 1
        return decimal.Decimal(random_int(rng, -limit, limit, narrow)).scaleb(-t.scale)
    if types.is_date(t):
        return random_int(rng, -700_000, 2_900_000, narrow)
    if types.is_time(t):
        return rng.randrange(86400 * PER_SECOND[t.unit])
    if types.is_timestamp(t):
        limit = 9 * 10**9 * PER_SECOND[t.unit]
        return random_int(rng, -limit, limit, narrow) * (1000 if narrow else 1)
    if is_text(t):
        prefix = rng.choice(["", "", "", "é" * 200, "z" * 300])
        return prefix + "".join(rng.choices('abc"\\\né\U0001f600', k=rng.randrange(6)))
    return rng.randbytes(rng.randrange(5) if types.is_binary(t) else 16 if t == pa.uuid() else t.byte_width)


def random_column(rng, t, rows):
    nulls = rng.choice([0, 0, 0.1, 0.1, 0.6, 0.995])
    narrow = rng.random() < 0.4
    pool = [random_value(rng, t, nulls, narrow) for _ in range(rng.choice([1, 7, 300, 300]))]
    values = []
    while len(values) < rows:
        values += [rng.choice(pool)] * (40 if rng.random() < 0.01 else 1)
    return pa.array(values[:rows], t)


def other_encoding(rng, t):
    if types.is_boolean(t):
        return "RLE"
    if is_text(t) or types.is_binary(t):
        return rng.choice(["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
    if types.is_floating(t):
        return "BYTE_STREAM_SPLIT"
    if types.is_integer(t) or types.is_date(t):
        return rng.choice(["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"])
    if types.is_fixed_size_binary(t):
        return rng.choice(["DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"])
    return "PLAIN"


def write(folder, seed, count):
    for n in range(seed, seed + count):
        rng = random.Random(n)
        rows = rng.randint(520, 1200)
        schema = LEAVES + [random_type(rng, 3) for _ in range(6)] + NOT_FOR_POLARS
        columns = [random_column(rng, t, rows) for t in schema]
        fields = [pa.field(f"c{i}", c.type, c.null_count > 0 or rng.random() < 0.5) for i, c in enumerate(columns)]
        table = pa.table(columns, schema=pa.schema(fields))
        options = dict(
            compression=["snappy", "zstd", "gzip", "lz4", "none"][n % 5],
            data_page_version=["1.0", "2.0"][n % 2],
            data_page_size=rng.choice([100, 2000, 1 << 20]),
            write_batch_size=rng.choice([37, 200]),
            dictionary_pagesize_limit=rng.choice([400, 1 << 20]),
            write_page_checksum=rng.random() < 0.5,
            store_decimal_as_integer=rng.random() < 0.5,
            store_schema=False,
        )
        if n % 3 == 0:
            options.update(use_dictionary=False, column_encoding={f.name: other_encoding(rng, f.type) for f in fields})
        with pq.ParquetWriter(f"{folder}/pyarrow-{n}.parquet", table.schema, **options) as writer:
            cuts = sorted([0, 0, 3, rng.randrange(rows), rows, rows])  # Equal cuts make empty row groups.
            for start, end in zip(cuts, cuts[1:]):
                writer.write_table(table.slice(start, end - start))
        common = table.select(range(len(schema) - len(NOT_FOR_POLARS)))
        sizes = dict(row_group_size=rng.choice([300, 5000]), data_page_size=options["data_page_size"])
        polars.from_arrow(common).write_parquet(f"{folder}/polars-{n}.parquet", **sizes)
        pq.write_table(table, f"{folder}/for-duckdb-{n}")  # DuckDB cannot read all the encodings above.


# Canonical text, worked out independently of the Go code.


def float_text(x, t):
    if not math.isfinite(x):
        return "NaN" if math.isnan(x) else "+Inf" if x > 0 else "-Inf"
    if t.bit_width < 64:
        shorter = (float(f"{x:.{digits}e}") for digits in range(9))
        x = next(y for y in shorter if struct.pack("f", y) == struct.pack("f", x))
    if x != 0 and (abs(x) < 1e-6 or abs(x) >= 1e21):
        return repr(x)
    return format(decimal.Decimal(repr(x)).normalize(), "f")


def date_text(days):
    cycles, days = divmod(days, 146097)  # The calendar repeats after 400 years.
    date = datetime.date(1970, 1, 1) + datetime.timedelta(days)
    return f"{date.year + 400 * cycles:04}-{date:%m-%d}"


def clock_text(n, unit):
    seconds, nanos = divmod(n * 10**9 // PER_SECOND[unit], 10**9)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}" + f".{nanos:09}".rstrip("0").rstrip(".")


def text(scalar):
    t = scalar.type
    if types.is_nested(t):
        return json_text(scalar)
    if types.is_floating(t):
        return float_text(float(scalar.as_py()), t)
    if types.is_date(t):
        return date_text(scalar.value)
    if types.is_time(t):
        return clock_text(scalar.value, t.unit)
    if types.is_timestamp(t):
        days, rest = divmod(scalar.value, 86400 * PER_SECOND[t.unit])
        return date_text(days) + "T" + clock_text(rest, t.unit) + ("Z" if t.tz else "")
    value = scalar.as_py()
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, decimal.Decimal):
        return format(value, f".{t.scale}f")
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)


def json_text(scalar):
    t = scalar.type
    if not scalar.is_valid:
        return "null"
    if types.is_map(t):
        return "{" + ",".join(json.dumps(text(e[0])) + ":" + json_text(e[1]) for e in scalar.values) + "}"
    if is_list(t):
        return "[" + ",".join(map(json_text, scalar.values)) + "]"
    if types.is_struct(t):
        return "{" + ",".join(json.dumps(f.name) + ":" + json_text(scalar[i]) for i, f in enumerate(t)) + "}"
    is_number = types.is_integer(t) or types.is_decimal(t) or types.is_floating(t) and math.isfinite(scalar.as_py())
    return text(scalar) if is_number or types.is_boolean(t) else json.dumps(text(scalar))


def type_name(t):
    if types.is_decimal(t):
        return f"decimal({t.precision},{t.scale})"
    if types.is_timestamp(t):
        return "timestamp in UTC" if t.tz else "timestamp"
    tests = {
        "json": types.is_nested(t) or isinstance(t, pa.JsonType), "uuid": t == pa.uuid(), "text": is_text(t),
        "boolean": types.is_boolean(t), "integer": types.is_integer(t) or types.is_null(t),
        "float": types.is_floating(t), "date": types.is_date(t), "time": types.is_time(t), "binary": True,
    }
    return next(name for name, passes in tests.items() if passes)


def describe(path, column):
    """Yields a column, and then each field that is reached from it through structs."""
    texts = [text(s).encode(errors="surrogateescape") if s.is_valid else None for s in column]
    cells = [None if t is None else base64.b64encode(t).decode() for t in texts]
    yield {"path": path, "type": type_name(column.type), "cells": cells}
    if types.is_struct(column.type):
        for field, child in zip(column.type, column.flatten()):
            yield from describe(f"{path}.{field.name}", child)


def read(program, path):
    try:
        if program == "polars":
            table = polars.read_parquet(path).to_arrow()
        else:
            table = pq.ParquetFile(path, page_checksum_verification=True, arrow_extensions_enabled=True).read()
    except (OSError, pa.ArrowException) as error:
        return {"error": str(error)}
    return {"columns": [c for name, column in zip(table.column_names, table.columns) for c in describe(name, column)]}


if sys.argv[1] == "write":
    write(sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
else:
    for path in sys.argv[2:]:
        print(json.dumps(read(sys.argv[1], path)))
