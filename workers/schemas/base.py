"""What the options of every job have in common."""

from pydantic import AnyHttpUrl, BaseModel, ConfigDict, Field


class Options(BaseModel):
    """A misspelt option is refused, never ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class JobOptions(Options):
    webhook_url: AnyHttpUrl | None = Field(
        default=None, description="Told when the job ends. Its host must be on the operator's list."
    )
