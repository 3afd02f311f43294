;; Logging time. No timer is ever started.

(define-tool (add-time-entry
              [ticket-id :integer :required #t :min 1]
              [time-spent :text :required #t :pattern "^[0-9]{1,4}:[0-5][0-9]$" :doc "hours and minutes, as 1:30"]
              [note :text :required #t]
              [billable :boolean :required #t]
              [agent-id :integer :min 1 :doc "whose time it is; the key's own agent if left out"])
  "Log time spent on a ticket."
  :effect :write
  :prepare (nlk:json-set args "time_spent" (as-freshdesk-keeps time-spent))
  :same-as (if (and agent-id (= agent-id (own-agent-id))) (nlk:json-without args "agent_id") args)
  :target (ticket-target ticket-id)
  :preview (describe-ticket ticket-id)
  :look-up (made-by-this-write (entries-of ticket-id)
                               (nlk:json-set (time-entry args) "agent_id" (or agent-id (own-agent-id)))
                               sent-at)
  :undo (removal "freshdesk_delete_time_entry" answer "ticket_id" ticket-id "entry_id" (nlk:json-ref answer "id"))
  (read-back (POST "tickets" ticket-id "time_entries" (time-entry args))
             (time-entry args)
             (lambda (id) (with-id id (entries-of ticket-id)))))

;; 1:30 as 01:30.
(define (as-freshdesk-keeps time)
  (when (nlk:match "^0+:00$" time)
    (refuse "time_spent: it is zero. Give 0:01 or more"))
  (nlk:replace "^0*([0-9]{2,}:)" (nlk:text "0" time) "${1}"))

(define (time-entry args)
  (nlk:json-set (nlk:json-without args "ticket_id") "timer_running" #f))

(define (entries-of ticket-id)
  (all-records "tickets" ticket-id "time_entries"))

(define (seconds-of entry)
  (with-json entry (time-spent time-spent-in-seconds)
    (or time-spent-in-seconds
        (let ([parts (map string->number (cdr (or (nlk:match "^([0-9]+):([0-9]+)" (or time-spent "")) '("" "0" "0"))))])
          (* 60 (+ (* 60 (car parts)) (cadr parts)))))))
