// What `partitur view` puts into the page. Times are seconds, except in the timeline.

/**
 * @typedef {object} Costs
 * @property {number} self
 * @property {number} total
 * @property {number} visits
 * @property {number | null} mean Of one visit, as are `min` and `max`.
 * @property {number | null} min
 * @property {number | null} max
 * @property {number | null} imbalance The slowest rank's total over the mean.
 * @property {number | null} slowestRank
 * @property {boolean} selfIsEstimate
 * @property {boolean} totalIsEstimate
 * @property {[self: number | null, total: number | null][]} metrics
 */

/**
 * @typedef {object} Region
 * @property {string} name
 * @property {string} source
 * @property {boolean} isStartup Whether it is a part of starting or ending MPI.
 * @property {number} kind An index in `kinds`.
 * @property {Costs | null} costs
 */

/**
 * @typedef {object} Path In pre-order.
 * @property {number} region
 * @property {number | null} parent
 * @property {string} parameters
 * @property {Costs} costs
 */

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} unit `%` for a part of a whole.
 * @property {boolean} isEstimate
 * @property {boolean} addsUp
 */

/**
 * @typedef {object} Place A thread, or a whole rank.
 * @property {number} rank
 * @property {number | null} thread
 */

/**
 * @typedef {object} Spread Says how the section `spread` is laid out.
 * @property {Place[]} places
 * @property {number[]} regions Each has a row of self times, then a row of totals.
 * @property {boolean} hasPaths Whether a row of totals follows for each path.
 */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {string} message Names are in backticks.
 * @property {string} advice
 * @property {number} seconds
 * @property {string | null} source
 * @property {number | null} region
 * @property {number | null} rank
 * @property {number | null} thread
 */

/**
 * @typedef {object} LaneHead
 * @property {number} rank
 * @property {number} thread
 * @property {number} offset In the section `lanes`.
 * @property {number} calls How many are kept.
 * @property {number} visits How many there were.
 * @property {number} shortest Shorter calls are left out.
 * @property {number} sliceWidth 0 if no call is left out.
 * @property {number} parts
 */

/**
 * @typedef {object} Quantity
 * @property {string} name
 * @property {string} unit
 * @property {boolean} isRate
 * @property {(Place & {offset: number, points: number, end: number})[]} curves
 */

/**
 * @typedef {object} Timeline Its times are ticks from `start`.
 * @property {number} ticksPerSecond
 * @property {number} start Seconds from the start of the trace.
 * @property {number} length
 * @property {boolean} isPart Whether the user chose times or ranks.
 * @property {string} ranks Those that the user chose, as `--rank` takes them.
 * @property {number} samples
 * @property {number} arrows How many messages the section `arrows` holds.
 * @property {number} messages How many there were.
 * @property {[lane: number, start: number, end: number][]} criticalPath
 * @property {LaneHead[]} lanes
 * @property {Quantity[]} quantities
 */

/**
 * @typedef {object} Matrix Ranks by ranks, or the threads of a single process.
 * @property {string} name
 * @property {string} unit
 * @property {number} ranks
 * @property {number} block How many neighbouring ranks share a row or a column.
 * @property {[row: number, column: number, value: number][]} cells
 * @property {[row: number, column: number, value: number][]} largest Single ranks, always.
 */

/**
 * @typedef {object} Wait
 * @property {string} kind
 * @property {number | null} region
 * @property {number | null} caller
 * @property {number} seconds
 * @property {Place | null} waiter The thread that waited longest.
 * @property {Place | null} cause The thread that was waited for longest.
 * @property {number | null} causeRegion Where most of the time was lost.
 */

/**
 * @typedef {object} Transfers
 * @property {number} bytes
 * @property {number} calls
 * @property {number | null} bandwidth
 * @property {number[]} sizes Requests, by the classes in `sizeClasses`.
 */

/**
 * @typedef {object} File
 * @property {string} path
 * @property {string} interface
 * @property {number} processes
 * @property {number} seconds
 * @property {Transfers} read
 * @property {Transfers} write
 */

/**
 * @typedef {object} Data
 * @property {string} experiment As a shell would take it.
 * @property {string} title
 * @property {string | null} creator
 * @property {string[]} hosts
 * @property {Record<number, string>} processes Their names, by rank.
 * @property {number} threads
 * @property {number | null} seconds
 * @property {number} threadSeconds
 * @property {string[]} warnings
 * @property {Finding[]} findings
 * @property {{label: string, seconds: number, kind: number}[]} split
 * @property {number} startup
 * @property {{name: string, parallel: number, loadBalance: number, communication: number}[]} efficiencies
 * @property {string[]} kinds
 * @property {Metric[]} metrics
 * @property {Region[]} regions Largest self time first.
 * @property {Path[]} paths
 * @property {{regions: number, paths: number, files: number}} omitted
 * @property {Spread} spread
 * @property {Timeline | null} timeline
 * @property {Matrix[]} messageMatrices
 * @property {Matrix[]} waitMatrices
 * @property {Wait[]} waits
 * @property {File[]} files
 * @property {number[]} sizeClasses The most bytes of each.
 */

/** @typedef {{element: HTMLElement, update: () => void}} View */
