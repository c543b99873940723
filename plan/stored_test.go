package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// Users have records like these stored. If a later release found work to do for
// them, an upgrade would restart everything: add to them, and never change them.
var storedByVersion1 = map[string]string{
	"secret/login":  "r1{o=us;d=k1-rffivfits3ff4qvzyv2filotksvn4mlfqmgtnfc7xf4rn5aphxya;h=7uyn3lb2;p}",
	"config/app":    "r1{o=us;d=v1-kg7buhi7tvqtwjnr2usg3s4tg4uqqlqdxtt27ztitxfwzflwj5ka;h=uzepvr6v;u=secret//login;t=secret//login/ruds.spxooyuofxpvrsxmu56y}",
	"network/back":  "r1{o=us;d=v1-xuqlymqe3zwqz6g2lo3aj7jbmd6goyrsxeqriqy6cnmumugj27fa;r}",
	"container/web": "r1{o=us;d=v1-ykpb4ml5oq7k2fqjdicrrzejyj3xyqj4jvjonhowgbaanancou2a;h=lj2ar2zb;c=port:80;b=config//app/app;a=network//back/back;t=config//app/3adh.rdvoivufxxoexn4ukqqz}",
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
		res("container/web", object{"image": "shop:2", "cpus": 0.5}, claims("port:80"), needs("bound config/app content"), needs("attached network/back")),
	)
	require.NoError(t, err)

	var world instances
	for name, record := range storedByVersion1 {
		world = append(world, observe.Instance{Key: key(name), ID: key(name).Name, Record: record})
	}
	snapshot, err := observe.New(world...)
	require.NoError(t, err)
	p, err := planner.Build(spec, snapshot, prune)
	require.NoError(t, err)
	assert.Equal(t, "nothing to do\n", p.String())
	assert.Len(t, world, spec.Len())
}
