package kube

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reconplan/reconplan/hash"
)

// OwnerName returns a name for [Owner] and plan.Options that is unique in a cluster, and fits a label value:
// "shop-" and twelve letters for the App n1/shop. kind is as in keys: "App.example.com".
//
// An object's name alone will not do. The owner n2/shop would prune the ClusterRoleBinding of n1/shop.
func OwnerName(kind, namespace, name string) string {
	// Objects carry the result, so it can never change.
	const readable, letters = 50, 12
	digest, _ := hash.Of([]string{kind, namespace, name}) // strings can always be read
	prefix := strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '-'
	}, name)
	return strings.TrimLeft(prefix[:min(len(prefix), readable)]+"-", "-") + string(digest[len("v1-"):][:letters])
}
