// A graph as kgstore 0.1.0 stored it. Never change this file: a later format gets one of its own.
// It has a dump, a dataset, own facts with two negative ones, an import that was cut off, and a typed fact.
MERGE (store:Kgstore {name: 'store'}) SET store.format = 1, store.runs = 3;

UNWIND [
  {id: 'conceptnet/0', number: 0, name: 'conceptnet', kind: 'conceptnet', state: 'served', nodes: 3, edges: 2, images: 0},
  {id: 'home/1', number: 1, name: 'home', kind: 'dataset', state: 'served', nodes: 2, edges: 2, images: 2},
  {id: 'own/2', number: 2, name: 'own', kind: 'edges', state: 'served', nodes: 4, edges: 3, images: 0},
  {id: 'own/3', number: 3, name: 'own', kind: 'edges', state: 'loading', nodes: 2, edges: 1, images: 0}
] AS details
CREATE (run:KgstoreImport {source: 'some.csv', date: '2027-01-02T00:00:00+00:00'}) SET run += details;

CREATE (cat:Concept {name: 'cat', imported_by: 'conceptnet/0'}),
       (dog:Concept {name: 'dog', imported_by: 'conceptnet/0'}),
       (pet:Concept {name: 'pet', imported_by: 'conceptnet/0'}),
       (couch:Concept {name: 'couch', imported_by: 'own/2'}),
       (cat)-[:IsA {weight: 4.0, imported_by: 'conceptnet/0'}]->(pet),
       (dog)-[:IsA {weight: 2.0, imported_by: 'conceptnet/0'}]->(pet),
       (cat)-[:`sleeps on` {weight: 3.0, imported_by: 'own/2'}]->(couch),
       (dog)-[:NotAtLocation {weight: 5.0, imported_by: 'own/2'}]->(couch),
       (cat)-[:`never in` {weight: 1.0, imported_by: 'own/2'}]->(:Concept {name: 'pool', imported_by: 'own/2'}),
       (cat)-[:IsA {weight: 5.0, imported_by: 'own/3'}]->(:Concept {name: 'moon', imported_by: 'own/3'}),
       (dog)-[:Has]->(:Concept {name: 'Dog Bed'}),
       (home:Dataset {name: 'home', images: 2, instances: 5, imported_by: 'home/1'}),
       (home)-[:HAS_LABEL {imported_by: 'home/1'}]->(a:Label {name: 'sofa', instances: 2, position: 0, imported_by: 'home/1'}),
       (home)-[:HAS_LABEL {imported_by: 'home/1'}]->(b:Label {name: 'cat', instances: 3, position: 1, imported_by: 'home/1'}),
       (a)-[:CO_OCCURS {count: 3, imported_by: 'home/1'}]->(b),
       (b)-[:CO_OCCURS {count: 3, imported_by: 'home/1'}]->(b),
       (a)-[:MEANS {imported_by: 'home/1'}]->(couch),
       (b)-[:MEANS {imported_by: 'home/1'}]->(cat)
