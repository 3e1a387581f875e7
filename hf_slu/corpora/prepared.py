"""The stored form of a prepared corpus. Changing it means a new version."""

# Both go in the schema metadata of each Parquet file.
FORMAT_KEY = "hf_slu_format"
FORMAT_VERSION = 1

DATA_FOLDER = "data"
NOTES_FILE = "notes.jsonl"


def shard_name(split: str, number: int) -> str:
    return f"{DATA_FOLDER}/{split}-{number:05d}.parquet"


def shard_pattern(split: str) -> str:
    return f"{DATA_FOLDER}/{split}-*.parquet"
