package plan

import (
	"fmt"
	"strings"
	"unicode"
)

// A drawing is the syntax of one graph language.
type drawing struct {
	open, close                   string
	node, await, join, held, edge string
	escape                        func(string) string
}

// Mermaid returns the plan as a Mermaid flowchart.
func (p *Plan) Mermaid() string {
	return p.draw(drawing{
		open: "flowchart TD\n",
		node: "  %s[\"%s\"]\n", await: "  %s([\"%s\"])\n", join: "  %s((\"%s\"))\n", held: "  %s{{\"%s\"}}\n",
		edge:   "  %s --> %s\n",
		escape: mermaidEscape,
	})
}

// DOT returns the plan as a Graphviz graph.
func (p *Plan) DOT() string {
	return p.draw(drawing{
		open: "digraph plan {\n  node [shape=box];\n", close: "}\n",
		node: "  %s [label=\"%s\"];\n", await: "  %s [label=\"%s\", style=rounded];\n",
		join: "  %s [label=\"%s\", shape=circle];\n", held: "  %s [label=\"%s\", style=dashed];\n",
		edge:   "  %s -> %s;\n",
		escape: strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace,
	})
}

func (p *Plan) draw(d drawing) string {
	var nodes, edges strings.Builder
	for i := range int32(p.Len()) {
		op, shape := p.outline(i, nil), d.node
		switch op.Action {
		case Await:
			shape = d.await
		case Join:
			shape = d.join
		}
		id := fmt.Sprint("n", op.ID)
		fmt.Fprintf(&nodes, shape, id, d.escape(p.label(i, &op)))
		for _, before := range op.After {
			fmt.Fprintf(&edges, d.edge, fmt.Sprint("n", before), id)
		}
	}
	ids := make(map[*Hold]string, len(p.held))
	for i, h := range p.held {
		ids[&h.Hold] = fmt.Sprint("h", i+1)
	}
	for _, h := range p.held {
		fmt.Fprintf(&nodes, d.held, ids[&h.Hold], d.escape(fmt.Sprintf("held %v: %v", h.Target, h.Code)))
		if cause, drawn := ids[h.Cause]; drawn {
			fmt.Fprintf(&edges, d.edge, cause, ids[&h.Hold])
		}
	}
	return d.open + nodes.String() + edges.String() + d.close
}

// mermaidEscape writes as an entity whatever Mermaid, Markdown or HTML could
// take for syntax.
func mermaidEscape(s string) string {
	var b strings.Builder
	for i, r := range s {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" /.-[]", r) || r == ':' && strings.HasPrefix(s[i+1:], " ") {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
