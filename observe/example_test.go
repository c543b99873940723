package observe_test

import (
	"fmt"
	"log"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

func ExampleRecord_Parse() {
	var r observe.Record
	if err := r.Parse("r1{o=shop;p;b=volume//data/v7}"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Owner, r.Protect, r.Links[0].Link, r.Links[0].On, r.Links[0].ID)
	// Output: shop true bound volume/data v7
}

func ExampleTracker() {
	web, now := desired.Key{Kind: "pod", Name: "web"}, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	var tracker observe.Tracker
	tracker.NoteWrite(observe.Note{Issued: observe.Issued{Key: web, ID: "p1", Write: observe.WriteCreate}}, now)

	lagging, _ := observe.New()
	fmt.Println("in flight:", len(tracker.Overlay(lagging, now).Issued()))
	caughtUp, _ := observe.New(observe.Instance{Key: web, ID: "p1"})
	fmt.Println("in flight:", len(tracker.Overlay(caughtUp, now).Issued()))
	// Output:
	// in flight: 1
	// in flight: 0
}
