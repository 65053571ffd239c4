CREATE CONSTRAINT kgstore_store IF NOT EXISTS FOR (store:Kgstore) REQUIRE store.name IS UNIQUE
