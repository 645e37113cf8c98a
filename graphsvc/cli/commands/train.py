import typer

from graphsvc.cli.commands import train_knowledge, train_router, train_tokens

app = typer.Typer(help="Train on your own questions.", rich_markup_mode="rich")

app.command("router")(train_router.train_router)
app.command("knowledge")(train_knowledge.train_knowledge)
app.command("tokens")(train_tokens.train_tokens)
