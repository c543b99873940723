package plan_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// Users have records like these stored. If a later release found work to do for
// them, an upgrade would restart everything: add to them, and never change them.
var storedByVersion1 = map[string]string{
	"secret/login":  "r1{o=us;d=k1-rffivfits3ff4qvzyv2filotksvn4mlfqmgtnfc7xf4rn5aphxya;h=7uyn3lb2;p}",
	"config/app":    "r1{o=us;d=v1-kg7buhi7tvqtwjnr2usg3s4tg4uqqlqdxtt27ztitxfwzflwj5ka;h=uzepvr6v;u=secret//login;t=secret//login/ruds.spxooyuofxpvrsxmu56y}",
	"df/app":        "r1{o=us;d=v1-t6szdkttdew4yzcjgpxtkpbzan6slccbbw3trpygvuxukdu5sveq;u=df//cache;t=df//cache/bm5t.boi47lzcx2i5hs2xsx5b}",
	"df/cache":      "r1{o=us;d=v1-t6szdkttdew4yzcjgpxtkpbzan6slccbbw3trpygvuxukdu5sveq;u=secret//login;u=zone//a;t=secret//login/ruds.spxooyuofxpvrsxmu56y;t=zone//a/7bym.b3ia2kxkkp6yub3uokgc}",
	"network/back":  "r1{o=us;d=v1-xuqlymqe3zwqz6g2lo3aj7jbmd6goyrsxeqriqy6cnmumugj27fa;r}",
	"container/web": "r1{o=us;d=v1-ykpb4ml5oq7k2fqjdicrrzejyj3xyqj4jvjonhowgbaanancou2a;h=lj2ar2zb;c=port:80;b=config//app/app;a=network//back/back;t=config//app/vkow.rdvoivufxxoexn4ukqqz}",
}

func TestRecordsOfVersion1AreAtRest(t *testing.T) {
	planner, err := plan.New(
		plan.Kind{Name: "secret", DigestKey: []byte("key"), Rules: []diff.Rule{diff.WriteOnly("password")}},
		plan.Kind{Name: "config", Rules: []diff.Rule{diff.Ignore("status"), diff.Keyed("ports", "name"), diff.Costs(diff.Deferred, "note")}},
		plan.Kind{Name: "container", Record: plan.WriteOnce, Rules: []diff.Rule{diff.Costs(diff.Replace, "image")}},
	)
	require.NoError(t, err)
	spec, err := desired.New(
		res("secret/login", object{"password": "hunter2"}, protect),
		res("config/app", object{"ports": []object{{"name": "b"}, {"name": "a"}}, "note": 1}, needs("uses secret/login content")),
		res("network/back", "10.0/16", retain),
		desired.Resource{Key: key("zone/a"), Mode: desired.External},
		res("df/cache", 1, needs("uses zone/a content"), needs("uses secret/login content")),
		res("df/app", 1, needs("uses df/cache content")),
		res("container/web", object{"image": "shop:2", "cpus": 0.5}, claims("port:80"), needs("bound config/app content"), needs("attached network/back")),
	)
	require.NoError(t, err)

	planFor := func(world instances) *plan.Plan {
		snapshot, err := observe.New(append(world, observe.Instance{Key: key("zone/a"), Value: "north"})...)
		require.NoError(t, err)
		p, err := planner.Build(spec, snapshot, prune)
		require.NoError(t, err)
		return p
	}
	var world instances
	for name, record := range storedByVersion1 {
		world = append(world, observe.Instance{Key: key(name), ID: key(name).Name, Record: record})
	}
	assert.Equal(t, "nothing to do\n", planFor(world).String())

	// A write-once record is never called stale, so only this shows that it still means the same.
	written := map[string]string{}
	require.NoError(t, planFor(nil).Run(t.Context(), func(_ context.Context, op plan.Operation) (plan.Done, error) {
		written[op.Key.String()] = op.Record
		return plan.Done{ID: op.Key.Name}, nil
	}).Err)
	assert.Equal(t, storedByVersion1, written)
}

// People keep tokens in annotations and scripts.
func TestApprovalsOfVersion1(t *testing.T) {
	guarded := &desired.Rollout{Leader: desired.OnApproval}
	spec := func(v int) resources {
		return resources{
			res("data/a", v), res("df/b", v, count(1, guarded)), res("df/c", v), res("df/d", 1, count(2, oneByOne), needs("bound df/c")),
		}
	}
	var tokens []plan.Approval
	for _, h := range mustPlan(t, plantest.Case{Previous: spec(1), Desired: spec(2), Disturb: on("df/b[1]", leads)}).Held() {
		if h.Approval != "" {
			tokens = append(tokens, h.Approval)
		}
	}
	assert.Equal(t, []plan.Approval{"delete-aiup2fvx47iewwxh", "leader-3wep3ye26zzyxrrs", "budget-4uduu7lq6dtrfwji", "budget-6u5n2evttnbbalox"}, tokens)
}
