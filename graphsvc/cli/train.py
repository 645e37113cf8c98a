import typer

from graphsvc.cli import train_knowledge, train_router

app = typer.Typer(help="Train on your own questions.", rich_markup_mode="rich")

app.command("router")(train_router.train_router)
app.command("knowledge")(train_knowledge.train_knowledge)
