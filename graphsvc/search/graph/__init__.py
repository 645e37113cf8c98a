"""The stages that find candidates in the graph. ../pipeline.py has their order."""
