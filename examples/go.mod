module github.com/reconplan/reconplan/examples

go 1.26.0

require (
	github.com/reconplan/reconplan v0.0.0
	github.com/stretchr/testify v1.12.1
)

require (
	github.com/google/go-cmp v0.7.0 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
)

replace github.com/reconplan/reconplan => ../
