"""What marks a file as one from `wordsight train-fluency`, for its writer and its reader."""

GRU_FORMAT = {"format": "wordsight-fluency", "version": "1"}
