// A route's strength is the product of its facts' weights, divided by the links of each concept on the way.
// Of parallel facts the strongest is shown.
WITH path, reduce(product = 1.0, r IN relationships(path) | product * {{weight}})
         / reduce(product = 1.0, node IN nodes(path)[1..-1] |
                  product * (COUNT { (node)--() } - COUNT { (node)<-[:HAS_WORD]-() })) AS strength
ORDER BY strength DESC
WITH nodes(path) AS route, sum(strength) AS strength, head(collect(path)) AS path
ORDER BY size(route), strength DESC LIMIT $limit
RETURN strength, [node IN route | node.name] AS names,
       [r IN relationships(path) | [startNode(r).name, type(r)]] AS facts
