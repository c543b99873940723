package hash_test

import (
	"fmt"
	"log"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
)

func ExampleOf() {
	type Container struct {
		Image string `json:"image"`
		User  string `json:"user"` // not set, so it adds nothing
	}
	for _, v := range []any{Container{Image: "shop:2"}, map[string]any{"image": "shop:2"}} {
		digest, err := hash.Of(v)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(digest)
	}
	// Output:
	// v1-ykpb4ml5oq7k2fqjdicrrzejyj3xyqj4jvjonhowgbaanancou2a
	// v1-ykpb4ml5oq7k2fqjdicrrzejyj3xyqj4jvjonhowgbaanancou2a
}

func ExampleHasher() {
	rules, err := diff.Compile(diff.Unordered("zones"), diff.Ignore("status"))
	if err != nil {
		log.Fatal(err)
	}
	hasher := hash.Hasher{Rules: rules}
	for _, v := range []map[string]any{{"zones": []string{"a", "b"}}, {"zones": []string{"b", "a"}, "status": "up"}} {
		digest, err := hasher.Sum(v)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(digest)
	}
	// Output:
	// v1-n3bcrk4p6vbuc2nsquoclxm4kwyu3j24nx7763p2465n3eewqj4q
	// v1-n3bcrk4p6vbuc2nsquoclxm4kwyu3j24nx7763p2465n3eewqj4q
}
