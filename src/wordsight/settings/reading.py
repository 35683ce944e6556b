"""How the text in images is read."""

from pydantic import BaseModel, Field

from wordsight.records import DateOrder


class ReadingSettings(BaseModel, defer_build=True):
    date_order: DateOrder | None = Field(
        None,
        description="How to read a date such as 03/05/18. By default, as the other images' dates.",
    )
