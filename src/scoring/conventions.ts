// What frameworks and apps call things. Each pattern is for a name in snake case, as `snakeCase` gives it.

import { LRUCache } from 'lru-cache';

const TIME_SUFFIX = '(_(at|on|date|time|datetime|ts|timestamp|unix|utc))?';

const CHANCE =
  'invite|invitation|auth|session|confirmation|activation|reset|verification|unsubscribe|access|share|remember';

const CONVENTIONS = {
  /** A time that the app moves whenever it saves a row, or sees its user. */
  stamp: [
    `^((date|time|gmt|sys|row|record)_)?(last_)?(updated?|modified|modify|modification|changed|touched)${TIME_SUFFIX}$`,
    `^(last|current)_(seen|active|activity|login|logged_in|sign_in|signed_in|used|access|accessed|request)${TIME_SUFFIX}$`,
    '^(write_date|mtime|lastmod)$',
  ],
  creationTime: [`^((date|time|gmt|sys)_)?(created?|creation|inserted|added|joined)${TIME_SUFFIX}$`],
  lastEditor: [
    '^(last_)?(updated|modified|changed|edited)_by(_user)?(_id)?$',
    '^(write_uid|(last_)?(updater|modifier)(_id)?|last_editor(_id)?)$',
  ],
  /** Who did what a row records. */
  actor: [
    '^((act_)?user|actor|author|poster|creator|doer|causer|performer)(_id|_type)?$',
    '^((created|performed|triggered|changed|deleted)_by(_user)?(_id)?|whodunnit|username|create_uid)$',
  ],
  /** Goes up with each save of its row. */
  saveCounter: ['^((lock|row|content|record|entity|object|optimistic)_version|opt_?lock|(save|edit|update)_count)$'],
  /** The same, but only if the writes bear it out. */
  possibleSaveCounter: ['^(v|version|revision|rev)(_number|_no)?$'],
  /** Follows from the parents of a tree's rows, and from the order in which they were put there. */
  treePosition: ['^(lft|rgt|rght|tree_id|ns_?left|ns_?right)$'],
  /** Counts the rows under a parent. So does the table's own name before one of these. */
  rowNumber: ['^(number|num|no|nr|index|idx|iid|seq|sequence(_id|_number|_no)?|(local|sequential)_id)$'],
  sortPosition: ['^(position|pos|ordinal|order|ordering|sort|\\w*(sort|display|list|row)_(order|position|index|key))$'],
  /** Holds the number that was given last, or is to be given next. */
  dispenser: ['(^|_)(max|last|next|counter|count|seq|sequence)(_|$)'],
  /** Marks a row as deleted, by a time or by being true. */
  deletionMark: [`^(is_)?(soft_)?(deleted?|discarded|trashed|removed|destroyed)${TIME_SUFFIX}$`],
  /** May hold the word `deleted`. */
  status: ['^(status|state)$'],
  /** What an app remembers of where its user has been: a table, a column, or an entry in JSON or YAML. */
  visit: ['(^|_)(recently_(used|viewed|visited)|last_(visited|viewed)|recent_(visits?|views?)|page_views?$)'],
  /** A table of requests, if it has the columns of `requestMethod` and `requestPath`. */
  requestLog: ['(^|_)(logs?|requests?)$'],
  requestMethod: ['^((http|request)_)?method$'],
  requestPath: ['^(request_)?(path|url|uri)$'],
  /** When, whence and how often a user has signed in. */
  signIn: [
    `^(last|current)_(login|logged_in|sign_in|signed_in)(${TIME_SUFFIX}|_(ip|medium|uagent|user_agent))$`,
    '^(sign_in|login)_count$',
  ],
  /** A table of sign-ins, if it also has a column of `signInProof`. A conference has sessions too. */
  signInTable: ['(^|_)sessions?$'],
  signInProof: ['^(session_(key|id|token|data)|sid|sess|user_agent|ip_address)$'],
  /** In a table of tokens, the column that says what one is for. */
  tokenKind: ['^(action|context|kind|type|purpose)$'],
  subscriptions: ['(^|_)(watch(es|ers?)?|subscri(ber|ption)s?|followers?)$'],

  /** A value that an app draws at random, if it also looks so. */
  drawn: [
    '(^|_)(tokens?|salt|rands|nonce|secret|jti|etag|(security|concurrency)_stamp)$',
    '^(uuid|guid|uid|[cu]lid|cuid|nanoid|hash|digest|(public|slug|short|share|request|trace|correlation)_(uu)?id)$',
    `(^|_)(${CHANCE}|token|key|secret|api|security|random|signing|idempotency)_?(hash|digest|code|key)$`,
    '^hashed_(key|token|secret)$',
  ],
  /** Differs with its salt, so it is drawn too, but only when its row is made. */
  password: ['^((hashed|encrypted|crypted)_)?(pass(word|wd)?|pwd)(_(hash|digest))?$'],
  /** A table or a column whose tokens and hashes come from elsewhere. */
  given: ['(^|_)(commit|blob|file|attachment|block|transaction|push|device|fcm|apns|external)s?(_|$)'],
  /** A text key of which this is the name may be drawn. So may one that is named for its table. */
  drawnKey: ['^(id|uuid|guid|uid|[cu]lid|cuid|nanoid|sid|key|token|(session|public)_(id|key))$'],
  slug: ['(^|_)(slug|permalink|handle)$'],
  /** Text that an app builds from its row's key or number. */
  derived: ['(^|_)(url|uri|path|link|href|permalink|slug|ancestry|identifier|reference|ref|branch_name)$'],

  /** A table that may record what happened to other rows, if its rows say what did. */
  eventTable: ['(^|_)(activit(y|ies)|actions?|events?|logs?|log_?entry|log_entries|timeline|changes?|feeds?)$'],
  /** One that does so by its name. */
  historyTable: [
    '(^|_)(audits?|aud|audit_?(logs?|trails?|entr(y|ies)|events?|records?)|histor(y|ies)|historical\\w+)(_|$)',
    '(^|_)(journals?|journal_details?|change_?logs?|revisions?|versions?|admin_log|logged_actions)$',
  ],
  /** In such a table, what kind of change it was. */
  verb: ['^(verb|(action|event|op|operation|change|activity|history|rev)(_?(type|flag|name))?|type|kind)$'],
  /** What changed, from what to what, or a copy of the row. */
  change: [
    '^(old|new|previous|prev|before|after)(_|$)|_(before|after)$',
    '^(field(_name)?|attribute|column(_name)?|property|prop_key|object(_repr|_changes)?|change_message|snapshot|diff)$',
    '^((audited_)?changes|changed_(fields|columns|data)|(row_|record_|serialized_)?data|record|payload|details|properties)$',
  ],
  /** The circumstances of a change. */
  circumstance: [
    '^((remote|client)_)?(ip|ip_addr(ess)?|addr(ess)?)$|^(user_agent|request_(uu)?id|(transaction|session)_id|txid)$',
    '^((table|schema)(_name)?|content_type_id|version|revision|epoch)$',
  ],
  /** What a person adds to a change. */
  remark: ['(^|_)(notes?|comments?|reason|remarks?)$'],
  prose: ['(^|_)(notes?|comments?|reason|remarks?|body|content|text|message|description|title|subject)(_|$)'],
  /** The stem of a reference that may point into any table. */
  anyRow: ['^(object|record|row|item|entity|target|subject|resource|model|auditable|trackable|original)$'],

  /** What a person knows a row by. */
  title: ['^(title|subject|name|display_name|full_name|login|username|label|summary|identifier|slug)$'],
  /** A column that may point at a row, though no foreign key says so. */
  reference: ['_id$|^uid$'],
  /** Beside `STEM_id`, the column `STEM_type` names the table that it points at. */
  referenceType: ['(^|_)(type|kind|class|model|table|table_name)$'],
  secret: [
    '(^|_)(pass(word|wd|phrase|code|hash)?|pwd|secrets?|tokens?|salt|rands|credentials?|jwt|bearer|cookies?)(_|$)',
    '(^|_)(api|access|private|signing|encryption|session|auth|license|master|activation|reset|ssh)_?keys?(_|$)',
    '(^|_)((recovery|backup|reset|verification|auth)_codes?|session_data|(key|code)_hash|hashed_key)(_|$)',
    '(^|_)(t?otp|cvv|cvc|ssn|card_number|dsn|authorization)(_|$)|^encrypted_|_ciphertext$|^pin(_code|_hash)?$',
    '^(remember|reset|activation|confirmation)_digest$',
  ],
  /** Says something about a secret, and is none. */
  aboutSecret: ['_(id|type|name|label|algo|algorithm|scopes?|status|state|count|length|required|enabled|at|on|unix)$'],
  /** A secret even as a number. */
  numericSecret: ['(^|_)(t?otp|pin|cvv|cvc|ssn|card_number|passcode)(_code)?$'],
  /** A table of secrets, in which the columns of `secretInTable` hold them. */
  secretTable: ['(token|secret|credential|session|(api|access|auth)_?key)s?$'],
  secretInTable: ['^(id|sid|key|value|hash|code|data|sess|payload)$'],
  /** In a table of settings, the column that says what `value` is. */
  settingName: ['^(name|key|setting|setting_key|var)$'],
};

/** Words in the name of a reference that stand for a table of another name. */
export const TABLES_BY_WORD: readonly (readonly [word: RegExp, table: RegExp])[] = [
  [
    /^(user|uid|owner|author|assignee|assigned|creator|created|updated|poster|actor|member|principal|reviewer|manager|sender|recipient)$/,
    /^((auth|app)_)?(user|account|person|people)$/,
  ],
  [/^repo$/, /^repository$/],
  [/^org$/, /^organi[sz]ation$/],
];

/** Words in the name of a reference that stand for the column's own table. */
export const OWN_TABLE_WORD = /^(parent|root|original|duplicate|previous|next)$/;

/** The values of a `verb` column that tell of a change to a row. */
export const CHANGE_VERB =
  /^(\d+|[a-z+~-])$|creat|insert|add|updat|chang|edit|modif|sav|set|delet|destroy|remov|restor|clos|reopen|assign|mov|renam|archiv/i;

/** The values of a `tokenKind` column for tokens that an app makes unasked, for whoever browses it. */
export const BROWSING_TOKEN = /^(session|autologin|remember(_me)?|csrf|feeds)$/;

export type Convention = keyof typeof CONVENTIONS;

const PATTERNS = Object.fromEntries(
  Object.entries(CONVENTIONS).map(([convention, patterns]) => [convention, new RegExp(patterns.join('|'))]),
) as Record<Convention, RegExp>;

const FOLLOWED = new LRUCache<string, ReadonlySet<Convention>>({
  max: 10_000,
  memoMethod: (name) =>
    new Set((Object.keys(PATTERNS) as Convention[]).filter((each) => PATTERNS[each].test(snakeCase(name)))),
});

export function snakeCase(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/[^\p{L}\d]+/gu, '_')
    .replace(/^_|_$/g, '')
    .toLowerCase();
}

export function follows(convention: Convention, name: string): boolean {
  return FOLLOWED.memo(name).has(convention);
}
