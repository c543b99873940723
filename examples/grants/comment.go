package main

import "strings"

// recordPrefix starts the line of a comment that holds the record. The other lines belong to people.
const recordPrefix = "reconplan: "

func splitComment(comment string) (remarks []string, record string) {
	for line := range strings.Lines(comment) {
		if text, ok := strings.CutPrefix(line, recordPrefix); ok {
			record = strings.TrimSpace(text)
		} else {
			remarks = append(remarks, strings.TrimSuffix(line, "\n"))
		}
	}
	return remarks, record
}

func withRecord(comment, record string) string {
	remarks, _ := splitComment(comment)
	return strings.Join(append(remarks, recordPrefix+record), "\n")
}
