package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/reconplan/reconplan/desired"
)

// amountInto returns the reader of a flag that is a number of containers, or a share of them.
func amountInto(amount *desired.Amount) func(string) error {
	return func(argument string) error {
		digits, isShare := strings.CutSuffix(argument, "%")
		n, err := strconv.Atoi(digits)
		if err != nil || n < 0 || isShare && n > 100 {
			return errors.New("write a number of 0 or more, or a percentage such as 25%")
		}
		if *amount = desired.Number(n); isShare {
			*amount = desired.Percent(n)
		}
		return nil
	}
}

func isNone(amount desired.Amount) bool { return strings.TrimSuffix(amount.String(), "%") == "0" }

func (f *flags) rollouts() map[string]desired.Rollout {
	rollouts := map[string]desired.Rollout{}
	for _, service := range f.rolled {
		rollouts[service] = f.budget
	}
	return rollouts
}
