"""The proxy's routes. Nothing else is forwarded, since the server's key may go with it."""

from collections.abc import Awaitable, Callable

from fastapi import APIRouter, Request, Response

from cairn.api.backends import PROJECT
from cairn.api.proxy.dialects import Chat, Dialect, Messages, Responses
from cairn.api.proxy.upstream import Api, Target

router = APIRouter(prefix=PROJECT, tags=["Model proxy"])


def _forwarder(
    api: Api, path: str, dialect: Dialect | None
) -> Callable[[str, Request], Awaitable[Response]]:
    async def forward(project: str, request: Request) -> Response:
        is_anthropics = path == "models" and "anthropic-version" in request.headers
        deployment = request.path_params.get("deployment", "")
        target = Target(Api.ANTHROPIC if is_anthropics else api, path, deployment)
        reply: Response = await request.app.state.proxy.forward(project, request, target, dialect)
        return reply

    return forward


def _add(
    prefix: str, api: Api, path: str, dialect: Dialect | None = None, description: str = ""
) -> None:
    router.add_api_route(
        f"{prefix}/{path}",
        _forwarder(api, path, dialect),
        methods=["GET" if path == "models" else "POST"],
        name=path.replace("/", "_"),
        description=description or "Forwarded as it is.",
        include_in_schema=api is not Api.AZURE,
    )


_add(
    "/v1",
    Api.OPENAI,
    "chat/completions",
    Chat(),
    "Forwards with advice at the end of the last message. `X-Cairn-Run` in the reply is the run's "
    "id. `AzureOpenAI`'s paths work too.",
)
_add("/v1", Api.OPENAI, "responses", Responses(), "The same for OpenAI's Responses API.")
_add("/v1", Api.ANTHROPIC, "messages", Messages(), "The same for Anthropic's Messages API.")
_add("/v1", Api.ANTHROPIC, "messages/count_tokens")
for _path in (
    *("conversations", "embeddings", "models", "moderations"),
    *("responses/compact", "responses/input_tokens"),
):
    _add("/v1", Api.OPENAI, _path)
# As `AzureOpenAI` spells them, given an `azure_endpoint` or a `base_url`.
for _prefix in ("/openai/deployments/{deployment}", "/v1/deployments/{deployment}"):
    _add(_prefix, Api.AZURE, "chat/completions", Chat())
    _add(_prefix, Api.AZURE, "embeddings")
_add("/openai", Api.AZURE, "responses", Responses())
_add("/openai", Api.AZURE, "models")
