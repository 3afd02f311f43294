;; Freshdesk: read tickets, and write to them once and only on purpose.

(include "primer.scm")
(include "account.scm")       ; which account, and where its files are kept
(include "api.scm")           ; whole listings, and the archive
(include "doctor.scm")        ; the connection test
(include "names.scm")         ; statuses and priorities, by code or by name
(include "tickets.scm")       ; the reads
(include "search.scm")
(include "attachments.scm")
(include "read-back.scm")     ; how a write is checked, and looked for
(include "messages.scm")      ; notes and replies
(include "closing.scm")       ; what a ticket needs before it can be closed
(include "creation.scm")
(include "time-entries.scm")
(include "updates.scm")
(include "removals.scm")      ; what undoes a note, a time entry and a new ticket
(include "for-cells.scm")     ; reads that other cells build on

(define-cell freshdesk
  (:section
   ("domain" :string :required #t :from-env "FRESHDESK_DOMAIN" :doc "the account: acme, or acme.freshdesk.com")
   ("api_key_env" :env :from-env "FRESHDESK_API_KEY" :doc "the variable that holds the API key")
   ("api_key_file" :secret-file :doc "a private file that holds the API key")
   (:one-of "api_key_env" "api_key_file")
   ("download_dir" :directory :default "cache/freshdesk" :doc "where attachments are saved")
   ("max_pages" :integer :default 10 :min 1 :max 300 :doc "the most pages of 100 tickets that a listing reads")
   ("timeout" :integer :default 20 :min 1 :max 600 :doc "seconds for one request")
   ("attachment_hosts" :list :default '() :doc "more exact hosts that attachments may come from"))
  (:settings check-account)
  (:service (account-url "api/v2/") :basic (api-key) :password "X"
            :name "Freshdesk"
            :timeout (setting :timeout)
            :pages (:size ("per_page" 100) :most (setting :max-pages))
            :advice (401 "Check the API key, which is under Profile settings in Freshdesk"
                     403 "The key's agent isn't allowed to do this"
                     404 (nlk:text "Check the id, and that " (setting :account) " is the account's name")))
  (:reach
   ((account-url "helpdesk/attachments/") :basic (api-key) :password "X" :downloads #t)
   ((file-hosts) :downloads #t)
   (:folder (setting :download-dir)))
  (:table '("id" "subject" "status" "priority" "updated_at") :labels fixed-names)
  (:table '("created_at" "incoming" "private" "body_text") :also '("user_id" "attachments") :keep-last #t)
  (:for-model :untrusted "Freshdesk's subjects, descriptions, bodies, names and file names")
  (:doctor test-connection)
  (:help :freshdesk
         "freshdesk: find and read tickets; add notes, replies and time; create and update tickets"
         *primer*))
