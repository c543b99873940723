// Package plan turns a desired spec and an observed snapshot into a graph of
// operations that is safe in every legal order, and after a crash at any point.
//
//	p, err := plan.Build(spec, snapshot)
//	fmt.Print(p)
//	result := p.Run(ctx, func(ctx context.Context, op plan.Operation) (plan.Done, error) {
//		// Your I/O.
//	})
//
// Planning is a pure function. It does no I/O, never changes its input, and
// gives the same plan for the same input in any order.
//
// With no configuration a plan only creates, updates, deletes and awaits. Work that is
// not safe now comes back as a [Hold], and the rest is still planned.
//
// # Where to start
//
//   - [Build], [Plan.Run] and [Operation] are all that a first program needs.
//   - A [Kind] says how one kind of resource behaves, and [New] makes a [Planner] of several.
//   - [Options] give the owner, and allow pruning and what has been approved.
//   - [Plan.Held] and [Plan.Why] say what a plan does not do, and why it does the rest.
//   - A [Replanner] plans again in the time of a change, for a long-running agent.
//
// Package loop runs plans until they converge, package saved keeps one for review,
// and package plantest tests them.
//
// # The caller's duties
//
//   - Store [Operation.Record] with the object, in the same write, and hand it
//     back in the next snapshot. Without records, plans rest on live values alone.
//   - Return the runtime's id and version in [Done]: later operations need them.
//   - Say what could not be observed. A snapshot that leaves it out says "absent".
//   - Plan again until [Plan.Status] is [Converged]. Keep no plan across a crash.
package plan
