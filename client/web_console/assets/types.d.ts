// The arguments and results of the calls in client/web_console/api.h, for the type checker.

interface Calls {
  party: [object, Party];
  waiting: [object, JobSummary[]];
  alerts: [object, Alerts];
  "check-peer": [{ peer: string }, DoctorStep[]];
  jobs: [{ limit: number; after?: string; models?: boolean }, { jobs: JobSummary[]; next: string }];
  job: [{ job: string }, Job];
  cancel: [{ job: string }, JobSummary];
  resume: [{ job: string }, object];
  decide: [{ job: string; approve: boolean; reason?: string }, object];
  datasets: [object, { datasets: Dataset[]; grants: Grant[] }];
  profile: [{ dataset: string }, Profile];
  "preview-grant": [GrantRequest, GrantChange];
  grant: [GrantRequest, GrantChange];
  revoke: [{ peer: string; dataset: string }, object];
  aliases: [object, Alias[]];
  drift: [{ model: string; live: boolean }, DriftReport];
  score: [{ model: string; id: string; reasons: number }, { job: string; rows: ScoredRow[] }];
  deploy: [DeployRequest, Deployed];
  "roll-back": [{ alias: string }, Deployed];
  review: [{ job: string }, { sections: ReviewSection[] }];
  usage: [{ month: string }, Usage];
  "usage-file": [{ month: string }, { csv: string }];
  audit: [AuditQuery, { entries: AuditEntry[]; next: number }];
  "audit-file": [AuditQuery, { csv: string; next: number }];
  "verify-audit": [object, { text: string }];
  "audit-head": [object, object];
  forget: [{ dataset: string; ids: string }, Receipt];
}

/** What a page is given. `signal` aborts when the owner leaves it. */
interface View {
  party: Party;
  path: string[];
  query: URLSearchParams;
  signal: AbortSignal;
}

type Content = Node | string | number | null | undefined | false | Content[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;
type Tone = "good" | "warning" | "bad" | "active" | "neutral";
type TreeNode = string | TreeElement;

interface TreeElement {
  tag: string;
  attributes: Record<string, string>;
  children: TreeNode[];
}

interface Column<Row> {
  title: string;
  cell: (row: Row) => Content;
  kind?: "number" | "actions" | "wide";
}

interface Party {
  name: string;
  peers: string[];
  levels: { name: string; meaning: string; allowed: boolean }[];
  uses: string[];
  roundings: string[];
}

interface Alerts {
  drift: { model: string; sentences: string[] }[];
  stale: { dataset: string; seconds: number; expired: boolean; failure: string }[];
}

interface DoctorStep {
  step: string;
  finding: "ok" | "warning" | "failed";
  detail: string;
  fixer: string;
}

interface Metric {
  title: string;
  text: string;
}

interface JobSummary {
  job: string;
  name: string;
  leader: string;
  partners: string[];
  leads: boolean;
  state: string;
  started: string;
  ended: string | null;
  awaits_decision: boolean;
  has_model: boolean;
  reason: string;
  headline: Metric | null;
}

interface Job extends JobSummary {
  purpose: string;
  waiting_for: string;
  needs_approval: boolean;
  deleted: boolean;
  progress: {
    done: number;
    total: number;
    epoch: number;
    epochs: number;
    trial: string;
    phase: string;
  };
  rows: string;
  protection: string;
  drift: string[];
  metrics: Metric[];
  report: TreeNode[];
}

interface Dataset {
  name: string;
  source: string;
  snapshot: string | null;
  granted_to: string[];
}

interface Profile {
  file: string;
  rows: number;
  ids: { columns: string[]; distinct: number; repeats: number; blank: number };
  columns: {
    name: string;
    type: string;
    gaps: number;
    distinct: number;
    values: string;
    problem?: string;
  }[];
  notes: string[];
}

type Terms = Record<string, string | number | boolean | string[] | null>;

interface Grant {
  [term: string]: unknown;
  peer: string;
  dataset: string;
  level: string;
  columns: string[] | null;
  uses: string[] | null;
  weights: string[];
  expires: string | null;
  expired: boolean;
  approval: boolean;
  max_models: number;
  max_people: number;
  round_dates: string;
  released: { models: number; people: number };
}

interface GrantRequest {
  peer: string;
  dataset: string;
  amend: boolean;
  terms: Terms;
}

interface GrantChange {
  text: string;
  widens: string[];
  caution: string;
}

interface Traffic {
  requests: number;
  failed_requests: number;
  rows: number;
  unscored_rows: number;
  median_seconds: number;
  p99_seconds: number;
  requests_by_minute: number[];
  drift: string[];
}

interface Alias {
  alias: string;
  job: string;
  datasets: Record<string, string>;
  private: boolean;
  threshold?: number;
  previous: string | null;
  traffic: Traffic | null;
}

interface ColumnDrift {
  column?: string;
  psi: number;
  drifted: boolean;
  detail?: string;
}

interface DriftReport {
  data_drift: Record<
    string,
    { dataset: string; state: string; rows?: number; columns?: ColumnDrift[] }
  >;
  scores?: ColumnDrift;
}

interface ScoredRow {
  id: string;
  status: string;
  prediction?: string | number;
  score?: number;
  reasons?: { name: string; effect: number }[];
  parties?: string[];
  reason?: string;
}

interface DeployRequest {
  alias: string;
  job: string;
  datasets: Record<string, string>;
  threshold: string | null;
  private: boolean;
  strict: boolean;
}

interface Deployed {
  text: string;
  warnings: string[];
}

interface ReviewSection {
  heading: string;
  paragraphs: string[];
  table?: [string[], ...string[][]];
}

interface UsageTotal {
  peer: string;
  trained: number;
  predicted: number;
  scored: number;
  private_lookups: number;
}

interface UsageLine extends UsageTotal {
  day: string;
  dataset: string;
  model: string;
  trained_distinct: number;
  predicted_distinct: number;
  scored_distinct: number;
}

interface Usage {
  days: UsageLine[];
  totals: UsageTotal[];
}

interface AuditQuery {
  since: string;
  until: string;
  peer: string;
  dataset: string;
  after: number;
}

interface AuditEntry {
  number: number;
  time: string;
  peer: string | null;
  action: string;
  dataset: string;
  job: string;
  decision: string;
  rows: number;
  bytes: number;
  detail: string;
}

interface Receipt {
  time: string;
  dataset: string;
  forgotten: number;
  found: number | null;
  not_found: number[];
  audit_entry: number;
  audit_hash: string;
  models: { job: string; name: string; leader: string; certain: boolean; deleted: boolean }[];
  cautions: string[];
  text: string;
}
