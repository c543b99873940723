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
	cause.NotObserved:       {HoldNotObserved, "it could not be observed", "plan again once it can be observed"},
	cause.NotTargeted:       {HoldLeft, "it is not targeted", "add it to Options.Targets"},
	cause.Faulty:            {HoldFaulty, "{detail}", "mend its declaration"},
	cause.LeftInSpec:        {HoldLeft, "{left}", ""},
	cause.External:          {HoldForeign, "it is external", ""},
	cause.TwoLeaders:        {HoldAmbiguous, "more than one replica is observed as the leader", "plan again once there is one"},
	cause.UnseenWrite:       {HoldInFlight, "a write to it is not seen yet", "plan again once it is"},
	cause.ListedTwice:       {HoldAmbiguous, "it is listed more than once", "list each instance once, with its own id"},
	cause.Controlled:        {HoldForeign, "it is controlled by {detail}", ""},
	cause.OwnedByAnother:    {HoldForeign, "it belongs to {detail}", ""},
	cause.UnreadableRecord:  {HoldBadRecord, "{detail}", "remove its record, or use the release that wrote it"},
	cause.NoOwner:           {HoldForeign, "it has no owner", "name it in Options.AdoptKeys, or set Options.Adopt"},
	cause.NoOwnerNorRecord:  {HoldForeign, "it has no owner", "its kind stores no record, so set Instance.Owner, or Options.OwnsAll"},
	cause.NoOwnerNorDesired: {HoldForeign, "it has no owner", "remove it by hand, or put its key in the spec and set Options.Adopt"},
	cause.KeyOfTask:         {HoldForeign, "it has the key of a task", ""},
	cause.NotListed:         {HoldNotListed, "a link names the id {id}, which is not listed and may exist", "ask for that id, and then list it or use Snapshot.WithGone"},

	cause.UnobservedKind: {HoldNotObserved, "it could not be observed, so nothing of it is deleted", "plan again once it can be observed"},
	cause.UnobservedPeer: {HoldNotObserved, "it is to be detached from {other}, which could not be observed", "plan again once that can be observed"},
	cause.NamesUnlisted:  {HoldBlocked, "it is linked to {other}, which is not listed yet", ""},
	cause.UnknownOutput:  {HoldNotObserved, "it takes the output {name} of {other}, which is not observed", "set Instance.Outputs; if the output comes with readiness, add a Ready need"},

	cause.StaleSpec:       {HoldStaleSpec, "the spec is old: generation {detail} has written {other}", "plan again from the owner as it is now"},
	cause.ExternalMissing: {HoldUnavailable, "it is external, and does not exist", "create it"},
	cause.LeftByOptions:   {HoldLeft, "it is left alone", "remove it from Options.Leave"},
	cause.Fenced:          {HoldLeft, "it is fenced", "lift the fence"},
	cause.Namesakes:       {HoldAmbiguous, "it exists as {seen}, and also as {other seen}, which it formerly was", "remove one of them, or that key from Formerly"},
	cause.NamesakeGoes:    {HoldAmbiguous, "it exists as {other seen}, and also as {seen}, which it formerly was and which would be deleted", ""},
	cause.SeveralToAdopt:  {HoldAmbiguous, "several instances have this key and no owner, and only one can be adopted", "remove the others, or give one an owner"},
	cause.DigestFailed:    {HoldCheckFailed, "its digest: {detail}", "mend its kind's Digest"},
	cause.ForbiddenChange: {HoldForbidden, "{verdict}", "{remedy}"},
	cause.CheckFailed:     {HoldCheckFailed, "{failure}", "mend the check, or name it in Options.Force or Keep"},
	cause.DisposeFailed:   {HoldCheckFailed, "Dispose: {detail}", ""},
	cause.FillFailed:      {HoldCheckFailed, "it cannot take an output of {other}: {detail}", "mend the output, or the function given to desired.Take"},
	cause.EmptySpec:       {HoldEmptySpec, "the spec is empty, so everything would be pruned", "set Options.AllowEmpty, or Destroy"},
	cause.DamagedRecord:   {HoldBadRecord, "its record is damaged: a field is not in the form that is written", "mend or remove its record"},
	cause.SharedID:        {HoldAmbiguous, "it has the id of {other}", "list each instance once, with its own id"},
	cause.UnseenRival:     {HoldBlocked, "which replica to remove is not known until a write is seen", ""},

	cause.Protected:           {HoldProtected, "it is protected, and would be {deleted}: {why}", ""},
	cause.Retained:            {HoldProtected, "it is retained, and would be {deleted}: {why}", ""},
	cause.HoldsData:           {HoldNeedsApproval, "it holds data, and would be {deleted}: {why}", ""},
	cause.Doubted:             {HoldNeedsApproval, "it may not be ours ({doubt}), and would be {deleted}: {why}", ""},
	cause.DoubtedAndProtected: {HoldProtected, "it is protected, may not be ours ({doubt}), and would be {deleted}: {why}", ""},
	cause.OneTooMany:          {HoldNeedsApproval, "it has no owner and is one too many under its key, and would be {deleted}: {why}", ""},
	cause.UntracedChange:      {HoldNeedsApproval, "it may have changed in a field that takes a replacement, and would be {deleted}: {why}", ""},
	cause.OutputMayMove:       {HoldNeedsApproval, "an output that it takes is not Stable and may move in this plan, so it would be {deleted}: {why}", ""},

	cause.NeedIsHeld:          {HoldBlocked, "it needs {other}, which must wait", ""},
	cause.NeedHasNoInstance:   {HoldBlocked, "it needs {other}, which has no instance", ""},
	cause.NeedHasNoReplica:    {HoldUnavailable, "it needs {other}, which has no instance", "give that a replica"},
	cause.NeedStaysStopped:    {HoldUnavailable, "it needs {other} ready, which is to stay stopped", "have that run, or take Ready off the need"},
	cause.HolderStays:         {HoldBystander, "{other} stays, and {link}", "remove or change {other}"},
	cause.HolderIsHeld:        {HoldBlocked, "{other} stays, and {link}", "remove or change {other}"},
	cause.BoundInCircle:       {HoldAmbiguous, "it and {other} are bound to each other, so neither can go first", "mend their records or links"},
	cause.CannotStop:          {HoldBystander, "{other} would have to be stopped and started, and cannot be", "remove or change {other}"},
	cause.CannotStopWhileHeld: {HoldBlocked, "{other} would have to be stopped and started, and cannot be", "remove or change {other}"},
	cause.TrackerIsHeld:       {HoldBlocked, "{other} is held, and still has its content", ""},
	cause.ClaimTaken:          {HoldClaimConflict, "{name} is taken by {other}", "remove or change what has it"},
	cause.ClaimHolderIsHeld:   {HoldBlocked, "it waits for a claim of {other}, which is held", ""},
	cause.ClaimsInCircle:      {HoldClaimConflict, "it waits for a claim that cannot be given up first", "change them in two steps, or name one in Options.Force"},
	cause.PutIsHeld:           {HoldBlocked, "prunes wait for {other}, which is held", ""},
	cause.EarlierWaveIsHeld:   {HoldBlocked, "it goes after {other}, which is held", ""},
	cause.OverBudget:          {HoldOverBudget, "no order keeps its set within the budget", ""},
	cause.BudgetUnknown:       {HoldBlocked, "its set has no budget until a write is seen", ""},
	cause.IsLeader:            {HoldNeedsApproval, "it is the leader", ""},
	cause.FollowerIsHeld:      {HoldBlocked, "it is the leader, and goes after {other}, which is held", ""},
	cause.NoSuccessor:         {HoldNoSuccessor, "it is the leader, and no follower can take over", "mend a follower, or change Rollout.Leader"},
	cause.LeaderUnknown:       {HoldBlocked, "it may have become the leader", ""},
	cause.UserIsHeld:          {HoldBlocked, "{other} is held, and still has its output {name}", ""},
	cause.UserIsKept:          {HoldBystander, "{other} is kept, and still has its output {name}", "remove {other} from Options.Keep"},
}

// holdPart returns what a word in braces stands for.
func holdPart(h *decide.Hold, word string) string {
	switch word {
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
		return cmp.Or(h.Detail, "it is left alone")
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
