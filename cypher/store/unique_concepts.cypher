CREATE CONSTRAINT kgstore_concept IF NOT EXISTS FOR (concept:Concept) REQUIRE concept.name IS UNIQUE
