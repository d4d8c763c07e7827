// The parts of DSH's web UI that the page uses.

export interface ClientContext {
  effect(start: () => () => void): void
  locale: {
    subscribe(listener: () => void): () => void
    getSnapshot(): object
    register(namespace: string, texts: object): () => void
    bind(namespace: string): (key: string, params?: Record<string, unknown>) => string
  }
  slots: {
    inject(name: string, register: () => unknown): void
    register(slot: { name: string; key?: string; id?: string }, component: (props: any) => unknown): unknown
  }
}
