// Compose prints what `docker compose up` would do, and why. It talks to no
// engine and changes nothing.
//
//	compose [-f FILE]... [--state FILE]... [-o text|json|mermaid] [flags] [SERVICE...]
//
// Compose files load as Compose loads them: with overrides, .env, profiles and
// interpolation. State files are the output of `docker inspect` for containers,
// networks, volumes and images, in any mix; with none, nothing exists yet.
//
//	docker inspect $(docker ps -aq) $(docker network ls -q) $(docker volume ls -q) $(docker images -q) > state.json
//	compose -f compose.yaml --state state.json
//
// These flags mean what they do for `up`:
//
//	-f, --file  -p, --project-name  --project-directory  --env-file  --profile
//	--all-resources  --compatibility  --scale  --no-deps  --no-start
//	--force-recreate  --no-recreate  --always-recreate-deps  --remove-orphans
//	-V, --renew-anon-volumes  -y, --yes
//
// These are accepted, and change no plan:
//
//	-d, --detach  -t, --timeout  --build  --no-build  --pull  --wait  --wait-timeout
//
// A volume that has diverged is recreated only with --yes, or --confirm-volume
// KEY. With --down it plans `down`, which removes volumes only with -v, --volumes
// or --confirm-volume.
//
// The plan goes to standard output, and notes to standard error. The exit status
// is 0 for any plan, 1 for bad input and 2 for bad flags.
//
// No real engine has been tried. See docs/compose.md for that, and for where a
// plan differs from Compose's on purpose.
package main
