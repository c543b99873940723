package plan

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

// holdTexts has the code, the message and the remedy for each cause of a hold.
// A word in braces stands for a part of the hold: see holdPart. A hold that
// follows from another has the remedy of the root, and one with a token has that.
var holdTexts = [cause.Holds]struct {
	code            HoldCode
	message, remedy string
}{
	cause.NotObserved:       {HoldNotObserved, "{this} could not be observed", "plan again once {this} can be observed"},
	cause.NotTargeted:       {HoldLeft, "{this} is not targeted", "add {key} to Options.Targets"},
	cause.Faulty:            {HoldFaulty, "{detail}", "mend the declaration of {key}"},
	cause.LeftInSpec:        {HoldLeft, "{left}", ""},
	cause.External:          {HoldForeign, "{this} is external", ""},
	cause.TwoLeaders:        {HoldAmbiguous, "more than one replica of {key} is observed as the leader", "plan again once there is one leader"},
	cause.UnseenWrite:       {HoldInFlight, "a write to {this} is not seen yet", "plan again once the write is seen"},
	cause.ListedTwice:       {HoldAmbiguous, "{this} is listed more than once", "list each instance once, with its own id"},
	cause.Controlled:        {HoldForeign, "{this} is controlled by {detail}", ""},
	cause.OwnedByAnother:    {HoldForeign, "{this} belongs to {detail}", ""},
	cause.UnreadableRecord:  {HoldBadRecord, "{detail}", "remove the record of {this}, or use the release that wrote it"},
	cause.NoOwner:           {HoldForeign, "{this} has no owner", "add {key} to Options.AdoptKeys, or set Options.Adopt"},
	cause.NoOwnerNorRecord:  {HoldForeign, "{this} has no owner", "the kind stores no record, so set Instance.Owner, or Options.OwnsAll"},
	cause.NoOwnerNorDesired: {HoldForeign, "{this} has no owner", "remove {this} by hand, or put its key in the spec and set Options.Adopt"},
	cause.KeyOfTask:         {HoldForeign, "an instance exists under {key}, which is the key of a task", ""},
	cause.NotListed:         {HoldNotListed, "a link names the id {id}, which is not listed and may exist", "ask the runtime for {id}, and then list that instance or use Snapshot.WithGone"},

	cause.UnobservedKind: {HoldNotObserved, "the objects of this kind could not be listed, so none is deleted", "plan again once they can be listed"},
	cause.UnobservedPeer: {HoldNotObserved, "{this} is to be detached from {other}, which could not be observed", "plan again once {other} can be observed"},
	cause.NamesUnlisted:  {HoldBlocked, "{this} is linked to {other}, which is not listed yet", ""},
	cause.UnknownOutput:  {HoldNotObserved, "{this} takes the output {name} of {other}, which is not observed", "set Instance.Outputs; if the output comes with readiness, add a Ready need"},

	cause.StaleSpec:       {HoldStaleSpec, "the spec is old: generation {detail} has written {other}", "plan again from the latest spec"},
	cause.ExternalMissing: {HoldUnavailable, "{this} is external, and does not exist", "create {this}"},
	cause.LeftByOptions:   {HoldLeft, "{this} is left alone", "remove {key} from Options.Leave"},
	cause.Fenced:          {HoldLeft, "{this} is fenced", "lift the fence"},
	cause.Namesakes:       {HoldAmbiguous, "both {seen} and its former key {other seen} exist", "remove one of the two, or take {other seen} off the former keys"},
	cause.NamesakeGoes:    {HoldAmbiguous, "both {other seen} and its former key {seen} exist, and {seen} would be deleted", ""},
	cause.SeveralToAdopt:  {HoldAmbiguous, "several instances of {key} have no owner, and only one can be adopted", "remove the others, or give one an owner"},
	cause.DigestFailed:    {HoldCheckFailed, "the digest of {this} failed: {detail}", "mend Kind.Digest"},
	cause.ForbiddenChange: {HoldForbidden, "{verdict}", "{remedy}"},
	cause.CheckFailed:     {HoldCheckFailed, "{failure}", "mend the check, or add {key} to Options.Force or Options.Keep"},
	cause.DisposeFailed:   {HoldCheckFailed, "Dispose: {detail}", ""},
	cause.FillFailed:      {HoldCheckFailed, "{this} cannot take an output of {other}: {detail}", "mend the output, or the function given to desired.Take"},
	cause.EmptySpec:       {HoldEmptySpec, "the spec is empty, so everything would be pruned", "set Options.AllowEmpty, or Options.Destroy"},
	cause.DamagedRecord:   {HoldBadRecord, "the record of {this} is damaged: a field is not in the form that is written", "mend or remove that record"},
	cause.SharedID:        {HoldAmbiguous, "{this} has the id of {other}", "list each instance once, with its own id"},
	cause.UnseenRival:     {HoldBlocked, "which replica of {key} to remove is not known until a write is seen", ""},

	cause.Protected:           {HoldProtected, "{this} is protected, and would be {deleted}: {why}", ""},
	cause.Retained:            {HoldProtected, "{this} is retained, and would be {deleted}: {why}", ""},
	cause.HoldsData:           {HoldNeedsApproval, "{this} stores data, and would be {deleted}: {why}", ""},
	cause.Doubted:             {HoldNeedsApproval, "{this} may not be ours ({doubt}), and would be {deleted}: {why}", ""},
	cause.DoubtedAndProtected: {HoldProtected, "{this} is protected, may not be ours ({doubt}), and would be {deleted}: {why}", ""},
	cause.OneTooMany:          {HoldNeedsApproval, "{this} has no owner and is one too many under its key, and would be {deleted}: {why}", ""},
	cause.UntracedChange:      {HoldNeedsApproval, "{this} may have changed in a field that takes a replacement, and would be {deleted}: {why}", ""},
	cause.OutputMayMove:       {HoldNeedsApproval, "{this} takes an output that is not Stable and may move in this plan, and would be {deleted}: {why}", ""},

	cause.NeedIsHeld:          {HoldBlocked, "{this} needs {other}, which must wait", ""},
	cause.NeedHasNoInstance:   {HoldBlocked, "{this} needs {other}, which has no instance", ""},
	cause.NeedHasNoReplica:    {HoldUnavailable, "{this} needs {other}, which has no instance", "give {other} a replica"},
	cause.NeedStaysStopped:    {HoldUnavailable, "{this} needs {other} ready, which is to stay stopped", "have {other} run, or do not wait for its readiness"},
	cause.DependentStays:      {HoldBystander, "{this} cannot be deleted: {other} stays, and {link}", "remove or change {other}"},
	cause.DependentIsHeld:     {HoldBlocked, "{this} cannot be deleted: {other} stays, and {link}", "remove or change {other}"},
	cause.BoundInCircle:       {HoldAmbiguous, "{this} and {other} are bound to each other, so neither can go first", "mend their records or links"},
	cause.CannotStop:          {HoldBystander, "replacing {this} means stopping {other}, which may not be touched", "remove or change {other}"},
	cause.CannotStopWhileHeld: {HoldBlocked, "replacing {this} means stopping {other}, which may not be touched", "remove or change {other}"},
	cause.TrackerIsHeld:       {HoldBlocked, "{other} is held, and still has the content of {this}", ""},
	cause.ClaimTaken:          {HoldClaimConflict, "{name} is taken by {other}", "remove or change {other}"},
	cause.ClaimantIsHeld:      {HoldBlocked, "{this} waits for a claim of {other}, which is held", ""},
	cause.ClaimsInCircle:      {HoldClaimConflict, "{this} waits for a claim that cannot be given up first", "exchange the claims in two steps, by way of a third one"},
	cause.PutIsHeld:           {HoldBlocked, "prunes wait until all that is desired is in place, and {other} is held", ""},
	cause.EarlierWaveIsHeld:   {HoldBlocked, "{this} is deleted after {other}, which is held", ""},
	cause.OverBudget:          {HoldOverBudget, "no order keeps the set {key} within its budget", ""},
	cause.BudgetUnknown:       {HoldBlocked, "the set {key} has no budget until a write is seen", ""},
	cause.IsLeader:            {HoldNeedsApproval, "{this} is the leader", ""},
	cause.FollowerIsHeld:      {HoldBlocked, "{this} is the leader, and goes after {other}, which is held", ""},
	cause.NoSuccessor:         {HoldNoSuccessor, "{this} is the leader, and no follower can take over", "mend a follower, or change Rollout.Leader"},
	cause.LeaderUnknown:       {HoldBlocked, "{this} may have become the leader", ""},
	cause.UserIsHeld:          {HoldBlocked, "{other} is held, and still has the output {name} of {this}", ""},
	cause.UserIsKept:          {HoldBystander, "{other} is kept, and still has the output {name} of {this}", "remove {other} from Options.Keep"},
}

// holdPart returns what a word in braces stands for.
func holdPart(h *decide.Hold, word string) string {
	switch word {
	case "this":
		return targetOf(h.Target).String()
	case "key":
		return h.Key.String()
	case "other":
		return targetOf(h.Other).String()
	case "seen":
		return h.Seen.Key.String()
	case "other seen":
		return h.Other.Seen.Key.String()
	case "id":
		return strconv.Quote(h.ID())
	case "name":
		return strconv.Quote(h.Detail)
	case "left":
		return cmp.Or(h.Detail, h.Key.String()+" is left alone")
	case "doubt":
		return h.Seen.Doubt
	case "link":
		return [...]string{"uses it", "is attached to it", "is bound to it"}[h.Link]
	case "verdict":
		return verdictOf(h.Why.Verdict).String()
	case "failure":
		return failureOf(h.Why.Verdict)
	case "remedy":
		f := flat.Find(h.Why.Verdict.Findings, func(f *kinds.Finding) bool { return f.Impact == diff.Forbidden && f.Remedy != "" })
		return cmp.Or(f, &kinds.Finding{Remedy: "undo that change"}).Remedy
	case "why":
		return reasonFor(h.Why).Message
	case "deleted":
		if h.Displaced {
			return "replaced"
		}
		return word
	}
	return h.Detail
}

// phrase fills in one of holdTexts. What it fills in is never read for braces.
func phrase(template string, h *decide.Hold) string {
	parts := make([]string, 0, 8)
	for {
		before, rest, found := strings.Cut(template, "{")
		if !found {
			return strings.Join(append(parts, template), "")
		}
		var word string
		word, template, _ = strings.Cut(rest, "}")
		parts = append(parts, before, holdPart(h, word))
	}
}
