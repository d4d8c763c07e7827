/** A list, or one string that holds its entries. */
export type List = string | readonly string[]

export type Mode = 'auto' | 'hostname' | 'real-ip' | 'trust-proxy'

/** Every key with its normalized value. See docs/configuration.md. */
export interface Settings {
  allowHosts: string[]
  askUser: boolean
  mode: Mode
  privateHosts: string[]
  ipv4Ranges: string[]
  ipv6Ranges: string[]
  allowCidrs: string[]
  resolvers: string[]
  fallbackResolvers: string[]
  fallbackToFakeIp: boolean
  processLookup: boolean
  log: boolean
  maxResponseBytes: number | null
  maxBodyChars: number | null
  timeoutMs: number | null
  maxRedirects: number | null
}

/** A key that is absent or null has its default. */
export type Config = { [Key in keyof Settings]?: (Settings[Key] extends string[] ? List : Settings[Key]) | null }

/** A message in English and in Chinese. */
export interface Text {
  en: string
  zh: string
}

export interface Address {
  address: string
  family: 4 | 6
}

/** docs/api.md explains each value. */
export type RefusalReason =
  | 'private-address'
  | 'private-host'
  | 'local-name'
  | 'name-not-found'
  | 'dns-filtered'
  | 'dns-failed'
  | 'dns-unreachable'
  | 'proxy-login-required'
  | 'unverifiable'
  | 'invalid-url'

/** The error of a refused request. */
export interface Refusal extends Error {
  code: 'WEB_BLOCKED_URL'
  reason: RefusalReason
  hostname: string
  /** The `allowHosts` entry that would allow the request, if one can. */
  allowEntry: string | null
}

export interface Decision {
  /** The same for each repeat. */
  id: number
  /** `host:port` */
  target: string
  /** `target`, with an internationalized name in Unicode. */
  label: string
  outcome: Outcome
  reason: RefusalReason | null
  text: Text
  /** What the caller received. Null if nothing was sent. */
  result: Text | null
  /** The request was allowed, and then failed. */
  hasFailed: boolean
  /** The `allowHosts` entry that would allow a refused request, if one can. */
  allowEntry: string | null
  /** The number of recent decisions with this target, verdict and result. */
  count: number
  /** The time of the last one, in milliseconds since the epoch. */
  at: number
  /** The time until the verdict. */
  ms: number
}

/** `failed` means that the system's DNS lookup failed. */
export type Outcome = 'allowed' | 'refused' | 'failed'

export interface TimedStep {
  text: Text
  ms: number
}

export interface Explanation {
  steps: TimedStep[]
  /** For a bare host: an allowed scheme if there is one, else https. */
  decision: Decision
  /** For a bare host: the other scheme. */
  other: Decision | null
}

export type Level = 'ok' | 'warn' | 'error'

export interface Problem {
  level: Level
  text: Text
}

export interface ResolverHealth {
  url: string
  tier: 'primary' | 'fallback'
  /** Null if no name needs verification, so that the resolver was not contacted. */
  up: boolean | null
  text: Text
}

export interface Status {
  level: Level
  summary: Text
  notes: Text[]
  problems: Problem[]
  fakeIp: boolean
  /** The detected fake-IP ranges that the settings don't list. */
  learntPools: string[]
  resolvers: ResolverHealth[]
  warnings: Remark[]
}

/** An error or a warning about one key. */
export interface Remark {
  key: string
  /** The entry that it is about, as it was typed. */
  entry: string | null
  text: Text
}

export interface Validation {
  /** Null if there are errors. */
  config: Settings | null
  /** One for each invalid or ambiguous entry. */
  errors: Remark[]
  /** The choices that weaken the guard. */
  warnings: Remark[]
}

export interface Harness {
  /** The class of refusals. */
  WebError?: new (message: string, code: string, options?: ErrorOptions) => Error
}

export interface Wrapped {
  /** `guarded` if the provider has its own address check. */
  readonly host: 'guarded' | 'guardless'
  readonly pinned: true
  restore(): void
}

/** A live config with its DNS cache and its recent decisions. Every function that takes a config also takes a `Guard`. */
export class Guard {
  /** Throws for an invalid config. */
  constructor(config?: Config)
  /** Throws for an invalid config, and keeps the previous one. */
  configure(config?: Config): void
  settings(): Settings
  /** Newest first: up to 100 refusals of private hosts, 100 other refusals and 100 other decisions. */
  recent(): Decision[]
  /** Decides as a fetch would, and sends nothing to the site. */
  explain(url: string): Promise<Explanation>
  /** Probes the system's DNS and, behind a proxy, each resolver. */
  status(): Promise<Status>
  /** Releases the thread and the connections, once every provider that was wrapped with this guard is restored. */
  close(): void
}

/** Throws for text that is no address. It does no I/O, so it knows neither the interfaces nor the detected ranges. */
export function classify(address: string, config?: Config | Guard): 'public' | 'fake' | 'blocked'

/** Resolves to the name's real public addresses, IPv4 first. Rejects with a `Refusal`, or with the signal's reason. */
export function recover(hostname: string, config?: Config | Guard, signal?: AbortSignal): Promise<Address[]>

/**
 * Guards a DSH fetch provider in place, by wrapping its `resolveAddresses`. Every request counts as plain http on an
 * unknown port. Throws for a provider without that method.
 */
export function wrapProvider(provider: object, config?: Config | Guard, harness?: Harness): Wrapped

export function validateConfig(config: unknown): Validation
