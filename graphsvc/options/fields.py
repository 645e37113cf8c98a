"""Options as fields for pydantic, which describes and checks them for HTTP and MCP."""

from inspect import Parameter
from typing import Annotated

from pydantic import Field

from graphsvc.options.declaring import Options, declared


def schema_parameters(record: type[Options]) -> list[Parameter]:
    parameters = []
    for name, kind, default, option in declared(record):
        least, most = option.within or (None, None)
        described = Annotated[kind, Field(description=option.help, ge=least, le=most)]  # type: ignore[valid-type]
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=described))
    return parameters
