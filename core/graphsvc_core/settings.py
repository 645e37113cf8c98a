"""Settings: flags, then GRAPHSVC_* variables, then graphsvc.toml in the working directory."""

import re
import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, TomlConfigSettingsSource

from graphsvc_core.errors import UsageError

MAX_COLLECTION_NAME = 200  # characters
_URL = r"^https?://[^/\s]+\S*$"


class Settings(BaseSettings):
    """`None` leaves a choice to the collection, or to the default for a new one."""

    model_config = SettingsConfigDict(
        env_prefix="GRAPHSVC_", env_ignore_empty=True, toml_file="graphsvc.toml", frozen=True
    )

    store: str = Field(default="graphsvc-data", min_length=1)
    collection: str | None = Field(default=None, min_length=1, max_length=MAX_COLLECTION_NAME)
    cache_dir: Path | None = None
    models: Path | None = None
    browser_url: str | None = None
    extractor: Literal["auto", "llm", "parser", "names"] = "auto"
    spacy_model: str | None = None
    passage_words: int | None = Field(default=None, ge=0)

    encoder: str | None = Field(default=None, min_length=1)
    encoder_url: str | None = Field(default=None, pattern=_URL)
    encoder_api_key: SecretStr | None = None
    encoder_batch: int = Field(default=32, ge=1, le=2048)  # 32 is the most that Hugging Face's server takes
    query_prefix: str | None = None
    passage_prefix: str | None = None

    llm_url: str | None = Field(default=None, pattern=_URL)
    llm_model: str | None = None
    llm_api_key: SecretStr | None = None
    llm_concurrency: int = Field(default=8, ge=1, le=512)
    llm_timeout: float = Field(default=60, gt=0)
    llm_reply_tokens: int = Field(default=1024, ge=1)
    llm_reasoning_effort: str | None = Field(default=None, pattern=r"^[a-z]+$")
    llm_input_price: float | None = Field(default=None, ge=0)
    llm_output_price: float | None = Field(default=None, ge=0)

    router: Path | None = None
    reader: str | None = Field(default=None, min_length=1)
    tokens: Path | None = None
    token_count: int | None = Field(default=None, ge=1)
    reader_window: int | None = Field(default=None, ge=128)

    api_key: SecretStr | None = None
    read_key: SecretStr | None = None
    keys_file: Path | None = None
    allowed_hosts: str = ""
    open_collections: int = Field(default=32, ge=1)
    max_upload_mb: int = Field(default=50, ge=1, le=900)

    @field_validator("encoder_api_key", "llm_api_key", "api_key", "read_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("it holds a line break or a character that is not ASCII")
        return SecretStr(text) if text else None

    @property
    def is_neo4j(self) -> bool:
        """Whether the store is meant as an address. A mistyped one must be refused, not taken for a new folder."""
        return bool(re.match(r"\w[\w+]*://|(neo4j|bolt)[\w+]*:|[\w.-]{2,}:\d+/?$", self.store, re.I))

    @property
    def collection_name(self) -> str:
        return self.collection or "default"

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls)


class Neo4jSettings(BaseSettings):
    """Neo4j's own variables. They come from the environment alone, so that no password is kept in a settings file."""

    model_config = SettingsConfigDict(env_prefix="NEO4J_", env_ignore_empty=True, frozen=True)

    username: str = "neo4j"
    password: SecretStr | None = None
    database: str | None = None
    retry_seconds: float = Field(default=120, ge=0)
    http_port: int = 7474
    vector_index: bool = True

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            first = error.errors()[0]
            raise UsageError(f"NEO4J_{str(first['loc'][0]).upper()} is not valid: {first['msg']}.") from None


def load_settings(**flags: Any) -> Settings:
    """Settings in which each flag that is not `None` overrides the environment and the file."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"graphsvc.toml is not valid TOML: {error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            raise UsageError(f"graphsvc.toml has an unknown setting, {name!r}. Remove or correct it.") from None
        raise UsageError(f"The setting {name!r} is not valid: {first['msg']}.") from None
