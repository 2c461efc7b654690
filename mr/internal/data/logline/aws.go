package logline

import (
	"fmt"
	"slices"
	"strings"
)

// An awsLog is a format with fields in a fixed order and spaces between them. AWS adds fields at the end from time to
// time, so an old line lacks some, and a new one may have more than there are names.
type awsLog struct {
	title  string
	names  []string
	logged int // how many of the names are fields of the line; the others are derived from them
	least  int // how many fields the oldest lines have
}

func newAWSLog(title string, least int, fields, derived string) awsLog {
	return awsLog{title, strings.Fields(fields + " " + derived + " " + ExtraColumn), len(strings.Fields(fields)), least}
}

// Names implements [Parser].
func (f *awsLog) Names() []string { return f.names }

// IsWhole implements [Parser]. The number of fields varies, so no line shows that it has them all.
func (f *awsLog) IsWhole(string) bool { return false }

func (f *awsLog) cut(line string, row *Row) error {
	for place := range f.logged {
		if line == "" && place < f.least {
			return fmt.Errorf("it is not a line of %s: it ends before the field %s", f.title, f.names[place])
		}
		if line == "" {
			row.Cells[place] = null
			continue
		}
		field, rest, isQuoted := cutField(line)
		if end := len(logTimeLayout) + 1; line[0] == '[' && len(line) > end && line[end] == ']' && place < f.least {
			field, rest = line[1:end], line[end+1:]
		}
		if isQuoted && row.Wanted[place] {
			field = row.unescape(field)
		}
		row.Cells[place] = logged(field)
		line = strings.TrimPrefix(rest, " ")
	}
	if extra := len(f.names) - 1; row.Wanted[extra] {
		row.Cells[extra] = row.extra(line)
	}
	return nil
}

// ALBParts is how many columns of [ALB] are parts of others. They have the names that Athena's table gives them, and
// stand just before [ExtraColumn].
const ALBParts = 7

// ALB reads the access log of an Application Load Balancer.
var ALB Parser = &alb{newAWSLog("a load balancer's log", 17,
	`type time elb client:port target:port request_processing_time target_processing_time response_processing_time
	elb_status_code target_status_code received_bytes sent_bytes request user_agent ssl_cipher ssl_protocol
	target_group_arn trace_id domain_name chosen_cert_arn matched_rule_priority request_creation_time actions_executed
	redirect_url error_reason target:port_list target_status_code_list classification classification_reason
	conn_trace_id transformed_host transformed_uri request_transform_status`,
	"client_ip client_port target_ip target_port request_verb request_url request_proto")}

type alb struct{ awsLog }

var albTypes = []string{"http", "https", "h2", "grpcs", "ws", "wss"}

// IsALB reports whether a line shows that its file is a load balancer's log.
func IsALB(line string) bool {
	kind, _, _ := strings.Cut(line, " ")
	return slices.Contains(albTypes, kind) && ALB.Parse(line, NewRow(ALB)) == nil
}

// Parse implements [Parser].
func (f *alb) Parse(line string, row *Row) error {
	const timeField, clientField, targetField, requestField = 1, 3, 4, 12
	if err := f.cut(line, row); err != nil {
		return err
	}
	if rfc3339Length(row.Cells[timeField].Text) == 0 {
		return fmt.Errorf("it is not a line of %s: its second field is no time", f.title)
	}
	parts := row.Cells[f.logged:]
	parts[0], parts[1] = cutLast(row.Cells[clientField], ':')
	parts[2], parts[3] = cutLast(row.Cells[targetField], ':')
	verb, target, _ := strings.Cut(strings.TrimRight(row.Cells[requestField].Text, " "), " ")
	if !row.Wanted[requestField] { // Otherwise cut has unescaped it.
		target = row.unescape(target)
	}
	parts[4] = logged(verb)
	parts[5], parts[6] = cutLast(logged(target), ' ')
	return nil
}

// cutLast cuts a cell in two at the last separator. The second is null if there is none.
func cutLast(cell Cell, separator byte) (before, after Cell) {
	place := strings.LastIndexByte(cell.Text, separator)
	if place < 0 {
		return cell, null
	}
	return logged(cell.Text[:place]), logged(cell.Text[place+1:])
}

// S3 reads a bucket's server access log.
var S3 Parser = &s3{newAWSLog("a bucket's log", 17,
	`bucket_owner bucket time remote_ip requester request_id operation key request_uri http_status error_code
	bytes_sent object_size total_time turn_around_time referer user_agent version_id host_id signature_version
	cipher_suite authentication_type host_header tls_version access_point_arn acl_required`, "")}

type s3 struct{ awsLog }

const s3Time, s3Operation = 2, 6

// IsS3 reports whether a line shows that its file is a bucket's log. An operation is named like REST.GET.OBJECT.
func IsS3(line string) bool {
	if !strings.Contains(line, " +0000] ") {
		return false
	}
	row := NewRow(S3)
	row.Wanted[s3Time] = true
	return S3.Parse(line, row) == nil && strings.Contains(row.Cells[s3Operation].Text, ".")
}

// Parse implements [Parser].
func (f *s3) Parse(line string, row *Row) error {
	if err := f.cut(line, row); err != nil {
		return err
	}
	cell := &row.Cells[s3Time]
	isValid := len(cell.Text) == len(logTimeLayout)
	if row.Wanted[s3Time] {
		cell.Text, isValid = row.inUTC(cell.Text)
	}
	if !isValid {
		return errLogTime
	}
	return nil
}
