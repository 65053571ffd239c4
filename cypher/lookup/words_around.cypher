// The words of each sense's kinds, parts and wholes.
UNWIND $ids AS node
MATCH (sense) WHERE id(sense) = node
RETURN node, COLLECT { MATCH (sense)--(other:Sense) UNWIND other.words AS word RETURN word } AS words
