// The state of the settings: the stored values, and a draft of edits.
import { useEffect, useState } from 'react'
import { ID, localize, t } from './locale.js'
import { callRoute, NoReplyError, refreshAll, server } from './server.js'

/** @import { Edit, Field, Save } from '../types/addon.js' */
/** @import { Confirm } from './parts.js' */
/** @typedef {Edit & { typing?: string }} Change in a list of hosts, `from` is removed, and `to` and `typing` are added */
/** @typedef {ReturnType<typeof useSettings>} Settings */

const DRAFT = `${ID}:changes`

/** @type {(a: unknown, b: unknown) => boolean} */
const isEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b)
/** @type {(change: Change) => Edit} */
const toEdit = ({ typing, ...edit }) => (typing ? { ...edit, to: [...edit.to, typing] } : edit)

/** @param {Field[]} [fields] */
export const getVersion = fields => JSON.stringify(fields?.map(({ rows }) => rows) ?? [])

/** @param {Save} save */
export function describeStillOpen({ stillOpen, otherPorts }) {
  if (stillOpen.length > 0) return t('stillOpen', { entries: stillOpen.join(', ') })
  return otherPorts.length > 0 ? t('otherPorts', { entries: otherPorts.join(', ') }) : ''
}

/**
 * If the reply is lost, a preview shows whether the edits were written.
 * @param {Edit[]} edits
 * @param {string[]} confirmed
 * @returns {Promise<Save>}
 */
async function requestSave(edits, confirmed) {
  try {
    return await callRoute('save', { edits, confirmed })
  } catch (error) {
    if (!(error instanceof NoReplyError)) throw error
    const preview = await callRoute('preview', { edits })
    if (preview.isPending) throw new Error(error.message, { cause: error })
    return preview
  }
}

/** The draft is stored per browser tab, so it survives navigation and reloads. */
function useDraft() {
  const [draft, setDraft] = useState(() => /** @type {Change[]} */ (JSON.parse(sessionStorage.getItem(DRAFT) ?? '[]')))
  useEffect(() => {
    try {
      sessionStorage.setItem(DRAFT, JSON.stringify(draft))
    } catch {
      // A paste too large for the browser's storage stays in its field, where saving names the limit.
    }
  }, [draft])
  return /** @type {const} */ ([draft, setDraft])
}

/**
 * Returns the result that saving the edits would have.
 * @param {Edit[]} edits
 * @param {string} version of what is stored
 */
function usePreview(edits, version) {
  const [preview, setPreview] = useState(/** @type {Save | undefined} */ (undefined))
  useEffect(() => {
    let isLatest = true
    const timer = setTimeout(
      () =>
        callRoute('preview', { edits }).then(
          result => isLatest && setPreview(result),
          () => {},
        ),
      150,
    )
    return () => {
      isLatest = false
      clearTimeout(timer)
    }
  }, [JSON.stringify(edits), version])
  return preview
}

/** @param {Confirm} confirm */
export function useSettings(confirm) {
  const { value: stored, error } = server.settings.use()
  const [draft, setDraft] = useDraft()
  const version = getVersion(stored?.fields)
  const preview = usePreview(draft.map(toEdit), version)

  /**
   * Asks about each conflict and each warning. Resolves to nothing if the user cancels.
   * @param {Edit[]} edits
   * @param {string[]} [confirmed]
   * @returns {Promise<Save | undefined>}
   */
  async function store(edits, confirmed = []) {
    const result = await requestSave(edits, confirmed)
    const [conflict] = result.conflicts
    if (result.errors.length > 0) return result
    if (conflict) {
      const formatRows = (/** @type {string[]} */ rows) => rows.join(', ') || t('empty')
      const label = localize(/** @type {Field} */ (result.fields.find(({ key }) => key === conflict.key)).label)
      const choice = await confirm(
        t('conflict.ask', { label, theirs: formatRows(conflict.from), mine: formatRows(conflict.to) }),
        t('conflict.theirs'),
        t('conflict.mine'),
      )
      const others = edits.filter(({ key }) => key !== conflict.key)
      return choice ? store(choice === t('conflict.mine') ? [...others, conflict] : others, confirmed) : undefined
    }
    if (result.confirmations.length > 0) {
      const isConfirmed = await confirm(result.confirmations.map(localize).join('\n'), t('saveAnyway'))
      return isConfirmed ? store(edits, [...confirmed, ...result.confirmations.map(({ en }) => en)]) : undefined
    }
    await refreshAll()
    return result
  }

  return {
    stored,
    error,
    version,
    draft,
    preview,
    store,
    isEditable: Boolean(stored && !stored.readOnly),
    getChange: (/** @type {string} */ key) => draft.find(change => change.key === key),
    discard: () => setDraft([]),

    /** @param {Change} change */
    change(change) {
      const isNone = isEqual(change.from, change.to) && !change.typing
      setDraft(now => [...now.filter(({ key }) => key !== change.key), ...(isNone ? [] : [change])])
    },

    async save() {
      const result = await store(draft.map(toEdit))
      // What was typed during the save stays a draft.
      if (result?.errors.length === 0) setDraft(now => now.filter(change => !draft.includes(change)))
      return result
    },

    /** Like any other edit, it waits for Save. */
    reset() {
      const set = stored?.fields.filter(({ defaultRows }) => defaultRows) ?? []
      setDraft(set.map(({ key, rows, defaultRows }) => ({ key, from: rows, to: defaultRows ?? [], resets: true })))
    },
  }
}
