const FORMAT = `# A task has an id, a command and exactly one rule:
#   every_minutes: 15    at each multiple of 15 minutes
#   every: hour          when the minute, hour or day changes
#   daily_at: "02:30"    once a day, at that time or as soon after it as possible
# It may also have:
#   timezone: America/New_York    UTC if left out
#   timeout: 20m                  1h if left out
#   healthcheck: <UUID or URL>    its own HealthChecks check
# A command runs in this folder, with this folder's .env. A line goes to sh -c, and a
# [list, of, words] runs with no shell. Tasks that are due together run in file order.
#
# An edit takes effect at the next minute. To check it: hookwarden schedule preview .`;

const JOBS = `# What runs for "hookwarden project job add <project> <type>", with the payload on standard input.
jobs:
  # send-mail: ./bin/send-mail
  # resize: { command: [./bin/resize, --all], timeout: 5m }
`;

const BASE = `# This project's schedule, unless its environment has a file of its own, such as
# schedule.prod.yaml. SCHEDULE_ENV, APP_ENV or HOOKWARDEN_ENV names the environment.
#
${FORMAT}
tasks:
  # - { id: uptime-poll, command: ./bin/poll, every_minutes: 2 }
  # - { id: sync, command: [git, pull], every: hour }
  # - id: report
  #   command: npm run report
  #   daily_at: "02:30"
  #   timezone: America/New_York
  #   timeout: 20m

${JOBS}`;

const PUSH_DATA = `  # Commits data/, and nothing else, and pushes the current branch.
  - id: push-data
    every: hour
    timeout: 10m
    command: |
      set -e
      [ -d data ] || { echo "There is no data/ folder."; exit 0; }
      # Nobody is there to answer a prompt.
      export GIT_TERMINAL_PROMPT=0 GCM_INTERACTIVE=never
      export GIT_SSH_COMMAND="\${GIT_SSH_COMMAND:-$(git config core.sshCommand || echo ssh)} -o BatchMode=yes"
      name=$(git config user.name || echo Hookwarden)
      email=$(git config user.email || echo hookwarden@localhost)
      git add --all -- data
      git diff --cached --quiet -- data ||
        git -c user.name="$name" -c user.email="$email" commit --message "Update data" -- data
      # This also finds a commit that an earlier run failed to push.
      unpushed=$(git rev-list --ignore-missing -n 1 HEAD --not --remotes -- data)
      [ -z "$unpushed" ] || git -c push.default=current push`;

const forEnvironment = (short: string, long: string) =>
  `# This project's schedule where SCHEDULE_ENV, APP_ENV or HOOKWARDEN_ENV is ${short} or ${long}.
# It replaces schedule.yaml there: the two are not merged.
#
${FORMAT}
tasks:
${PUSH_DATA}

${JOBS}`;

/** What `schedule init` writes, by file name. */
export const SCHEDULE_TEMPLATES = {
  'schedule.yaml': BASE,
  'schedule.stage.yaml': forEnvironment('stage', 'staging'),
  'schedule.prod.yaml': forEnvironment('prod', 'production'),
};
