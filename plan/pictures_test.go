package plan_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

var picturedKinds = []plan.Kind{
	{Impact: diff.Replace, SyncDelete: true},
	{Name: "config", SyncDelete: true},
	{Name: "volume", Impact: diff.Replace, SyncDelete: true, HoldsData: true},
	{Name: "cert", Impact: diff.Replace, SyncDelete: true, Replace: plan.CreateFirst},
	{Name: "pod", Impact: diff.Replace},
	{Name: "service", Impact: diff.Replace, SyncDelete: true, Startable: true, Replace: plan.Swap},
}

// pictured has the specs behind the pictures in the manual: each shows the plan
// from version 1 to version 2.
var pictured = map[string]func(v int) resources{
	"overview": func(v int) resources {
		return resources{
			res("config/shop", v), res("network/back", v), res("container/db", 1, needs("bound network/back")),
			res("container/web", 1, needs("uses config/shop content"), needs("uses container/db ready")),
		}
	},
	"needs": func(v int) resources {
		return resources{res("config/a", v), res("config/b", 1, needs("uses config/a")), res("config/c", v, needs("uses config/b")), res("config/z", v)}
	},
	"links": func(v int) resources {
		return resources{
			res("network/net", v), res("container/bound", 1, needs("bound network/net")),
			res("container/attached", 1, needs("attached network/net")), res("container/uses", 1, needs("uses network/net")),
		}
	},
	"replace": func(v int) resources { return resources{res("network/a", v), res("cert/b", v), res("service/c", v)} },
	"early": func(v int) resources {
		return resources{res("network/a", v), res("cert/b", 1, needs("bound network/a"))}
	},
	"restart": func(v int) resources {
		return resources{res("pod/db", v), res("service/web", 1, needs("uses pod/db restart"))}
	},
	"holds": func(v int) resources {
		return resources{
			res("volume/data", v), res("container/db", 1, needs("bound volume/data")),
			res("container/web", v, needs("uses container/db")), res("config/other", v),
		}
	},
	"unavailable": func(v int) resources {
		return resources{res("config/w", v, count(4, &desired.Rollout{MaxUnavailable: desired.Percent(50)}))}
	},
	"surge": func(v int) resources { return resources{res("container/w", v, count(2, surge))} },
}

func TestManualPicturesAreDrawnByTheLibrary(t *testing.T) {
	picture, drawn := regexp.MustCompile("(?s)<!-- picture: (\\w+) -->\n```mermaid\n.*?```"), 0
	for _, page := range []string{"../docs/ordering.md", "../docs/rollouts.md"} {
		data, err := os.ReadFile(page)
		require.NoError(t, err)
		text := strings.ReplaceAll(string(data), "\r\n", "\n")
		want := picture.ReplaceAllStringFunc(text, func(block string) string {
			name := picture.FindStringSubmatch(block)[1]
			require.Contains(t, pictured, name)
			drawn++
			p := mustPlan(t, plantest.Case{Kinds: picturedKinds, Previous: pictured[name](1), Desired: pictured[name](2)})
			return "<!-- picture: " + name + " -->\n```mermaid\n" + p.Mermaid() + "```"
		})
		if *update {
			require.NoError(t, os.WriteFile(page, []byte(want), 0o600))
		} else {
			assert.Equal(t, want, text, "run go test ./plan -run Pictures -update")
		}
	}
	assert.Len(t, pictured, drawn)
}
