package observe_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reconplan/reconplan/observe"
)

// An AWS tag holds 256 characters, and none of a record's braces or semicolons.
// So the record is stored in base64, over as many tags as it takes. A stale tag
// from a longer record does no harm, as one tag says how many there are.
func Example_recordInTags() {
	toTags := func(record string) map[string]string {
		tags := map[string]string{}
		for chunk := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(record))), 256) {
			tags[fmt.Sprint("reconplan/record-", len(tags))] = string(chunk)
		}
		tags["reconplan/record-parts"] = strconv.Itoa(len(tags))
		return tags
	}
	fromTags := func(tags map[string]string) string {
		const most = 50 // tags on one resource
		parts, _ := strconv.Atoi(tags["reconplan/record-parts"])
		var encoded strings.Builder
		for i := range min(parts, most) {
			encoded.WriteString(tags[fmt.Sprint("reconplan/record-", i)])
		}
		record, err := base64.StdEncoding.DecodeString(encoded.String())
		if err != nil || len(record) == 0 && tags["reconplan/record-0"] != "" {
			return "damaged" // that holds the resource; "" would say that it has no record
		}
		return string(record)
	}

	record := observe.Record{Owner: "shop", Claims: []string{strings.Repeat("long name ", 20)}}.String()
	tags := toTags(record)
	fmt.Println(len(tags), "tags; read back whole:", fromTags(tags) == record)

	delete(tags, "reconplan/record-1")
	fmt.Println(new(observe.Record).Parse(fromTags(tags)))
	// Output:
	// 3 tags; read back whole: true
	// unreadable record: it is cut short
}
