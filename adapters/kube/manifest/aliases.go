package manifest

import yamlnode "go.yaml.in/yaml/v3"

const (
	// aliasLimit is how many bytes aliases may add to the input of one call. The parser's own guard counts the
	// values of one document, and so lets pass many aliases of one long text, and many documents.
	aliasLimit = 16 << 20

	// nodeSize is what a key or a value costs besides its text.
	nodeSize = 32
)

// An aliasBudget counts the bytes that aliases have added.
type aliasBudget struct{ spent int }

// spend counts the aliases of a document, and returns the one that passes the limit, if any. A document that
// is refused is never expanded, and so costs nothing.
func (b *aliasBudget) spend(document *yamlnode.Node) (excess *yamlnode.Node) {
	spent := b.spent
	// An anchor comes before its aliases, so its size is known by then. One that contains itself counts as
	// empty, and is left for the parser to refuse.
	anchors := map[*yamlnode.Node]int{}
	var measure func(*yamlnode.Node) int
	measure = func(node *yamlnode.Node) int {
		if excess != nil {
			return 0
		}
		if node.Kind == yamlnode.AliasNode {
			if spent += anchors[node.Alias]; spent > aliasLimit {
				excess = node
			}
			return anchors[node.Alias]
		}
		size := nodeSize + len(node.Value)
		for _, child := range node.Content {
			size += measure(child)
		}
		if node.Anchor != "" {
			anchors[node] = size
		}
		return size
	}
	if measure(document); excess == nil {
		b.spent = spent
	}
	return excess
}
