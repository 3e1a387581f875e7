"""From the utterances of a corpus to Parquet files with their audio cut."""
