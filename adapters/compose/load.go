package compose

import (
	"github.com/compose-spec/compose-go/v2/loader"

	"github.com/reconplan/reconplan/adapters/compose/internal/prestart"
)

// KeepDeclarations is an option for compose-go's loader. It has each pre_start
// hook remember what the file declares in it, which Compose's fingerprint depends on:
//
//	cli.NewProjectOptions(files, cli.WithLoadOptions(compose.KeepDeclarations))
//
// Without it, a hook that repeats a value of its service, or has a variable with
// no value, gets another fingerprint than Compose gives it.
func KeepDeclarations(options *loader.Options) {
	// The search for unsupported attributes is the one look at the merged files that the loader allows.
	if options.UnsupportedAttributesCheck == nil {
		options.UnsupportedAttributesCheck = &loader.UnsupportedAttributesCheck{Report: func([]loader.UnsupportedAttribute) {}}
	}
	check := options.UnsupportedAttributesCheck
	check.Patterns = append(check.Patterns, loader.UnsupportedAttributePattern{
		Path: "services.*.pre_start.[]",
		Detect: func(value any) bool {
			if hook, ok := value.(map[string]any); ok {
				prestart.Mark(hook)
			}
			return false
		},
	})
}
