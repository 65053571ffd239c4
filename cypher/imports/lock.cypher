// Never committed. Until its transaction ends, the unique name makes any other writer wait here.
CREATE (:Kgstore {name: 'writer'})
