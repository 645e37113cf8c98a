from graphsvc.cli import options


def mcp(store: options.Store = None, collection: options.Collection = None, as_json: options.Json = False) -> None:
    """Give an MCP client search, entity and connection tools, over stdio."""
    from graphsvc.knowledge_graph import KnowledgeGraph
    from graphsvc.mcp_server import mcp_server

    with KnowledgeGraph(store, collection) as graph:
        graph.stats()  # a wrong store is reported now, where the user sees it
        mcp_server(graph).run()
