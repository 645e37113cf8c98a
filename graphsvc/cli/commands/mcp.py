from graphsvc.cli import flags


def mcp(store: flags.Store = None, collection: flags.Collection = None, as_json: flags.Json = False) -> None:
    """Give an MCP client tools that search and explore the collection, over stdio."""
    from graphsvc.knowledge_graph import KnowledgeGraph
    from graphsvc.mcp_server import mcp_server

    with KnowledgeGraph(store, collection) as graph:
        graph.stats()  # a wrong store is reported now, where the user sees it
        mcp_server(graph).run()
