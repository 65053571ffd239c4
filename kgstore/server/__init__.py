"""The Neo4j with GDS that kgstore fetches and runs itself."""
